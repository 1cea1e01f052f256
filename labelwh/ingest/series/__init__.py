"""Measurements over time, from trend tables or raw EEG, as summaries of each patient's steps."""

from labelwh.ingest.series.reading import Series, read_series

__all__ = ["Series", "read_series"]
