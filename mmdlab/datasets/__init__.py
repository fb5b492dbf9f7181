"""Graphs to try things on."""

from .families import FAMILIES, example, generate

__all__ = ["FAMILIES", "example", "generate"]
