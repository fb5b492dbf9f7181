"""Which graph generative model is really better, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, InputWarning
from .graphs import GraphSet
from .version import __version__

if TYPE_CHECKING:
    from .calibration import Calibration
    from .convert import as_graphs
    from .evaluation import Evaluator, evaluate
    from .features import feature_metrics
    from .io import read_graphs, write_graphs
    from .perturbations import perturb
    from .results import Evaluation
    from .scoring import score
    from .selection import select
    from .two_sample import two_sample_test

__all__ = [
    "Calibration",
    "Evaluation",
    "Evaluator",
    "GraphSet",
    "InputError",
    "InputWarning",
    "__version__",
    "as_graphs",
    "evaluate",
    "feature_metrics",
    "perturb",
    "read_graphs",
    "score",
    "select",
    "two_sample_test",
    "write_graphs",
]

# Loaded on first use, so that scoring in a new process does not wait for pandas or scikit-learn.
_HOMES = {
    "Calibration": "calibration",
    "Evaluation": "results",
    "Evaluator": "evaluation",
    "as_graphs": "convert",
    "evaluate": "evaluation",
    "feature_metrics": "features",
    "perturb": "perturbations",
    "read_graphs": "io",
    "score": "scoring",
    "select": "selection",
    "two_sample_test": "two_sample",
    "write_graphs": "io",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in ("datasets", "descriptors", "kernels", "learned", "mmd"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
