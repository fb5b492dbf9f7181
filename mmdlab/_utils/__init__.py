"""Plumbing that knows nothing of graphs: errors, threads, seeds, progress, atomic files and sweeps."""
