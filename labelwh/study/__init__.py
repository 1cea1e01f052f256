"""study.toml as frozen, validated settings."""

from labelwh.study.file import load_study, parse_study
from labelwh.study.settings import Study

__all__ = ["Study", "load_study", "parse_study"]
