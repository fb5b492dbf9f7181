"""From sets of graphs to an `Evaluation`, with its storage, tables and sentences."""
