"""The entry point of the `mmdlab` command."""

from .report.cli import main

__all__ = ["main"]
