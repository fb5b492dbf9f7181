"""Graphs to try things on, and the datasets that papers report on."""

from .benchmarks import load
from .families import FAMILIES, example, generate

__all__ = ["FAMILIES", "example", "generate", "load"]
