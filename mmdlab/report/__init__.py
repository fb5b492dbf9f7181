"""Executing notebooks through papermill, and exporting them as self-contained HTML."""
