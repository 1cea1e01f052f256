"""Build and judge prognostic models when treatment decisions hide the outcome."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labelwh.api import Warehouse, open_study
from labelwh.errors import Refusal

if TYPE_CHECKING:
    from labelwh.recovery.estimators import AlignmentNetwork, FrontierModel

__all__ = ["AlignmentNetwork", "FrontierModel", "Refusal", "Warehouse", "open_study"]


def __getattr__(name: str) -> Any:
    # On demand, because the estimators load scikit-learn.
    if name in __all__:
        return getattr(import_module("labelwh.recovery.estimators"), name)
    raise AttributeError(f"module 'labelwh' has no attribute {name!r}")
