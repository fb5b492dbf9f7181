"""One file for each question that an evaluation asks of a model."""
