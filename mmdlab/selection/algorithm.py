"""Choosing descriptor, bins, kernel and bandwidth by perturbation (O'Bray et al., 2022).

The best candidate is the one whose MMD² between real graphs and perturbed real graphs correlates most with
the strength of the perturbation. One half of the graphs is perturbed and compared with the other half,
because a set and its own perturbed copy are not independent.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import check_choice
from .._utils.files import PathLike
from .._utils.randomness import Seed, at_most, seed_of, subsample
from .._utils.sweep import sweep
from .._utils.version import __version__
from ..descriptors.record import Descriptor, Measure, features_of
from ..descriptors.registry import Given, in_use
from ..graphs import GraphSet, as_graphs
from ..graphs.admission import Shared, admit
from ..kernels import KERNELS, distances, median_distance
from ..mmd.estimator import grid_mmd2
from ..perturbations import REGISTRY, applicable, check_applicable, damage
from .calibration import Calibration
from .detection import detect
from .ranking import fit_kernel

RELATIVE_BANDWIDTHS = 2.0 ** np.array([-3, -2, -1, 0, 1, 2, 3, 4, 6, 8, 10])
LEVELS = np.linspace(0, 0.5, 11)
DETECTION_LEVEL = 0.005
SELECTION_LIMIT = 256
FITTING_LIMIT = 1000


def affordable(graphs: GraphSet, rng: np.random.Generator) -> GraphSet:
    """The graphs to perturb a hundred times over: at most 256, fewer if large, and no giants if others will do."""
    small = np.flatnonzero(graphs.n_nodes <= 1000)
    usable = small if len(small) >= max(4, len(graphs) // 2) else np.arange(len(graphs))
    limit = np.clip(4e9 / np.mean(graphs.n_nodes[usable].astype(float) ** 3), 16, SELECTION_LIMIT)
    return graphs[usable[at_most(len(usable), int(limit), rng)]]


def candidates(descriptor: Descriptor, graphs: GraphSet) -> Iterator[tuple[Measure, float]]:
    """Each valid configuration, and its bandwidth in units of the median distance."""
    for bins in descriptor.candidates:
        values = descriptor.rows(graphs, bins)
        yield Measure(descriptor.name, bins, "linear", np.nan), np.nan
        for kernel, (shape, metric, definite) in KERNELS.items():
            if definite and shape != "linear" and (metric == "euclidean" or descriptor.histogram):
                median = median_distance(distances(values, metric=metric))
                for relative in RELATIVE_BANDWIDTHS:
                    yield Measure(descriptor.name, bins, kernel, float(f"{median * relative:.3g}")), relative


def measure_all(
    reference: GraphSet, others: Sequence[GraphSet], measures: Sequence[Measure], descriptors: Sequence[Descriptor]
) -> np.ndarray:
    """Unbiased MMD², a row a measure and a column for each of `others`."""
    by_name, blocks = {descriptor.name: descriptor for descriptor in descriptors}, []
    for (name, bins), alike in groupby(measures, lambda measure: measure[:2]):
        x, *ys = (by_name[name].rows(graphs, bins) for graphs in (reference, *others))
        blocks.append(grid_mmd2(x, ys, [(measure.kernel, measure.bandwidth) for measure in alike]))
    return np.vstack(blocks)


def _respond(
    graphs: GraphSet, kind: str, measures: list[Measure], descriptors: list[Descriptor], seed: Sequence[int]
) -> dict[str, Any]:
    """Every candidate's response to one perturbation, and whether its strongest level is detectable at all."""
    rng = np.random.default_rng(seed)
    kept, spare = (graphs[half] for half in np.array_split(rng.permutation(len(graphs)), 2))
    damaged = [damage(spare, kind, share, rng) for share in LEVELS]
    built_in = [descriptor for descriptor in descriptors if descriptor.built_in]
    test = detect(features_of(built_in, kept), features_of(built_in, damaged[-1]), rng)
    return {"mmd2": measure_all(kept, damaged, measures, descriptors), "pvalue": test.pvalue}


def _correlations(curves: np.ndarray, method: str) -> np.ndarray:
    """Each row's correlation with the level; 0 for a row that is flat up to rounding."""
    flat = np.ptp(curves, axis=1) <= 1e-9 * np.abs(curves).max(axis=1) + 1e-18
    if method == "spearman":
        curves = pd.DataFrame(curves).rank(axis=1).to_numpy()
    centred, steps = curves - curves.mean(axis=1, keepdims=True), LEVELS - LEVELS.mean()
    norms = np.linalg.norm(centred, axis=1) * np.linalg.norm(steps)
    return centred @ steps / np.where(flat, np.inf, norms)


def select(
    graphs: Any,
    *,
    perturbations: str | Sequence[str] | None = None,
    correlation: str = "pearson",
    descriptors: Given = None,
    scheduler: str | None = None,
    checkpoint: PathLike | None = None,
    rng: Seed = 0,
) -> Calibration:
    """Calibrate on real graphs, normally the training set. No model's samples are involved.

    `perturbations` names one or more, by default all that apply; `correlation` is "pearson" or "spearman";
    `descriptors` are candidates beside the built-in ones. `scheduler` is the address of a Dask cluster, and
    `checkpoint` a folder from which an interrupted call resumes.
    """
    check_choice("correlation", correlation, ("pearson", "spearman"))
    seed, name = seed_of(rng), "The set to calibrate on"
    given = as_graphs(graphs, name=name)
    real = admit(given, name, Shared.of(given), least=4).graphs
    perturbations = applicable(real) if perturbations is None else perturbations
    kinds = list(dict.fromkeys([perturbations] if isinstance(perturbations, str) else perturbations))
    for kind in kinds or [""]:
        check_applicable(real, kind)
    used, records = affordable(real, np.random.default_rng(seed)), in_use(real, descriptors)
    measures, relative = map(list, zip(*(each for d in records for each in candidates(d, used)), strict=True))

    shared = {"graphs": used, "measures": measures, "descriptors": records}
    cells = [shared | {"kind": k, "seed": (seed, draw, [*REGISTRY].index(k))} for draw in (1, 2) for k in kinds]
    results = sweep(_respond, cells, label="Calibrating", scheduler=scheduler, checkpoint=checkpoint)
    first, fresh = (dict(zip(kinds, results, strict=False)), dict(zip(kinds, results[len(kinds) :], strict=True)))
    detectable = [kind for kind in kinds if first[kind]["pvalue"] <= DETECTION_LEVEL]

    table = pd.DataFrame(measures).astype({"bins": "Int64"}).assign(relative_bandwidth=relative)
    for prefix, responses in (("", first), ("fresh_", fresh)):
        r = {kind: _correlations(response["mmd2"], correlation) for kind, response in responses.items()}
        # With nothing detectable all candidates tie, and the data's own scale decides.
        table[f"{prefix}correlation"] = sum(r[kind] for kind in detectable) / max(len(detectable), 1)
        table = table.assign(**{prefix + kind: values for kind, values in r.items()})

    settings = {
        "perturbations": kinds,
        "correlation": correlation,
        "seed": seed,
        "graphs": len(real),
        "graphs_perturbed": len(used),
        "fingerprint": real.fingerprint(),
        "mmdlab": __version__,
    }
    kernel = fit_kernel(features_of(records, fitting_sample(real, seed)))
    calibration = Calibration(table, pd.DataFrame(), tuple(k for k in kinds if k not in detectable), settings, kernel)
    curves = [
        (name, kind, share, value)
        for row, name in calibration.by_descriptor.descriptor.items()
        for kind in kinds
        for share, value in zip(LEVELS, fresh[kind]["mmd2"][row], strict=True)
    ]
    return replace(calibration, curves=pd.DataFrame(curves, columns=["descriptor", "perturbation", "level", "mmd2"]))


def fitting_sample(real: GraphSet, seed: int) -> GraphSet:
    return subsample(real, FITTING_LIMIT, np.random.default_rng(seed))


def completed(calibration: Calibration, descriptors: Sequence[Descriptor], real: GraphSet, seed: int) -> Calibration:
    """The calibration with a component for each of these descriptors.

    A name does not identify a user's function, so the scale of its rows is measured again.
    """
    unmeasured = [d for d in descriptors if d.name not in calibration._kernel or not d.built_in]
    kernel = calibration._kernel | fit_kernel(features_of(unmeasured, fitting_sample(real, seed)))
    table = calibration.table.copy()
    for descriptor in unmeasured:
        if (rows := table.descriptor == descriptor.name).any():
            used = affordable(real, np.random.default_rng(calibration.settings["seed"]))
            table.loc[rows, "bandwidth"] = [measure.bandwidth for measure, _ in candidates(descriptor, used)]
    return replace(calibration, table=table, _kernel=kernel)
