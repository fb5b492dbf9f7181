"""Which samples are worth drawing? The most and the least typical, and the closest near copy."""

from typing import Any

import numpy as np
import pandas as pd

from ..graphs.admission import Admitted
from .context import Findings, Model, Real
from .novelty import copy_index, matches
from .ranking import estimates

COUNT = 3


def _place(admitted: Admitted, index: int) -> int:
    """Positions count every graph of a set as it was given, empty ones too."""
    return int(np.flatnonzero(admitted.given.n_nodes)[index])


def for_model(real: Real, model: Model) -> Findings:
    witness = np.concatenate([run.witness for run in estimates(real, model)])
    order, count = np.argsort(witness.round(12), kind="stable"), min(COUNT, len(witness) // 2)
    ends = {"most typical": order[::-1][:count], "least typical": order[:count]}
    rows: list[Any] = [(kind, _place(model.pooled, i), None, witness[i]) for kind in ends for i in ends[kind]]
    nearest, closeness = matches(real, model)
    if closeness[closest := int(closeness.argmax())] >= copy_index(real).threshold:
        original, source, kind = int(nearest[closest]), real.reference, "copy of reference"
        if real.train and original >= len(source.graphs):
            original, source, kind = original - len(source.graphs), real.train, "copy of train"
        rows.append((kind, _place(model.pooled, closest), _place(source, original), closeness[closest]))
    table = pd.DataFrame(rows, columns=["kind", "sample", "original", "value"])
    return Findings(tables={"examples": table.astype({"original": "Int64"})})
