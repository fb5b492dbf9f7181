"""The metrics that `evaluate` computes, in the order of their columns."""

from importlib import import_module

FILES = [
    "ranking",
    "two_sample",
    "scores",
    "ratio",
    "pgd",
    "rewiring",
    "classifier",
    "novelty",
    "molecules",
    "stability",
    "verdict",
    "diagnosis",
    "examples",
    "power",
]
METRICS = [import_module(f".{file}", __package__) for file in FILES]
