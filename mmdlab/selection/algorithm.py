"""Choosing descriptor, bins, kernel and bandwidth by perturbation (O'Bray et al., 2022).

The best candidate is the one whose MMD² between real graphs and perturbed real graphs correlates most with
the strength of the perturbation. One half of the graphs is perturbed and compared with the other half,
because a set and its own perturbed copy are not independent.
"""

from collections.abc import Iterator, Mapping, Sequence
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
from ..descriptors.batch import checked
from ..descriptors.histograms import Descriptor
from ..descriptors.views import Descriptors, Views, named
from ..graphs import GraphSet
from ..kernels import KERNELS, block_distances, coordinates, distances, median_distance, shifted_kernel
from ..metrics.measures import features
from ..metrics.protocols import Measure
from ..metrics.two_sample import compare_described
from ..perturbations import PERTURBATIONS, damage
from .calibration import Calibration
from .inputs import admit
from .ruler import fit_ruler

BINS = (10, 20, 50, 100, 200)
RELATIVE_BANDWIDTHS = 2.0 ** np.array([-3, -2, -1, 0, 1, 2, 3, 4, 6, 8, 10])
LEVELS = np.linspace(0, 0.5, 11)
DETECTION_LEVEL = 0.005
SELECTION_LIMIT = 256
RULER_LIMIT = 1000


def affordable(graphs: GraphSet, rng: np.random.Generator) -> GraphSet:
    """The graphs to perturb a hundred times over: at most 256, fewer if large, and no giants if others will do."""
    small = np.flatnonzero(graphs.n_nodes <= 1000)
    usable = small if len(small) >= max(4, len(graphs) // 2) else np.arange(len(graphs))
    limit = np.clip(4e9 / np.mean(graphs.n_nodes[usable].astype(float) ** 3), 16, SELECTION_LIMIT)
    return graphs[usable[at_most(len(usable), int(limit), rng)]]


def _features(graphs: GraphSet, name: str, bins: int | None, custom: Mapping[str, Descriptor]) -> np.ndarray:
    return checked(custom[name], graphs, name) if name in custom else features(graphs, name, bins)


def _candidates(graphs: GraphSet, custom: Mapping[str, Descriptor]) -> Iterator[tuple[Measure, float]]:
    """Each valid configuration, and its bandwidth in units of the median distance."""
    binned = [(name, bins) for name in ("clustering", "spectral") for bins in BINS]
    for name, bins in [("degree", None), *binned, ("orbit", None), *((name, None) for name in custom)]:
        values = _features(graphs, name, bins, custom)
        yield Measure(name, bins, "linear", np.nan), np.nan
        for kernel, (shape, metric, definite) in KERNELS.items():
            if definite and shape != "linear" and (metric == "euclidean" or name == "degree" or bins):
                median = median_distance(distances(values, metric=metric))
                for relative in RELATIVE_BANDWIDTHS:
                    yield Measure(name, bins, kernel, float(f"{median * relative:.3g}")), relative


def grid_mmd2(
    reference: GraphSet, others: Sequence[GraphSet], measures: Sequence[Measure], custom: Mapping[str, Descriptor]
) -> np.ndarray:
    """Unbiased MMD², a row a measure and a column for each of `others`. Neighbouring measures share distances."""
    sets, result = [reference, *others], []
    sizes = np.array([len(graphs) for graphs in sets])
    pairs = [np.triu_indices(size, 1) for size in sizes]
    counts = np.concatenate((sizes * (sizes - 1) // 2, sizes[0] * sizes[1:]))
    for (name, bins), same_features in groupby(measures, lambda m: (m.descriptor, m.bins)):
        values = [_features(graphs, name, bins, custom) for graphs in sets]
        for metric, same_metric in groupby(same_features, lambda m: KERNELS[m.kernel].metric):
            points = coordinates(metric, *values)
            within = [block_distances(p, p, metric)[upper] for p, upper in zip(points, pairs, strict=True)]
            flat = np.concatenate(within + [block_distances(points[0], p, metric).ravel() for p in points[1:]])
            for measure in same_metric:
                kernel = shifted_kernel(flat, KERNELS[measure.kernel].shape, measure.bandwidth)
                means = np.add.reduceat(kernel, counts.cumsum() - counts) / counts
                result.append(means[0] + means[1 : len(sets)] - 2 * means[len(sets) :])
    return np.array(result)


def _respond(
    graphs: GraphSet, kind: str, measures: list[Measure], custom: Mapping[str, Descriptor], seed: Sequence[int]
) -> dict[str, Any]:
    """Every candidate's response to one perturbation, and whether its strongest level is detectable at all."""
    rng = np.random.default_rng(seed)
    kept, spare = (graphs[half] for half in np.array_split(rng.permutation(len(graphs)), 2))
    damaged = [damage(spare, kind, share, rng) for share in LEVELS]
    test = compare_described(Views().describe(kept), Views().describe(damaged[-1]), rng)
    return {"mmd2": grid_mmd2(kept, damaged, measures, custom), "pvalue": test.pvalue}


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
    perturbations: str | Sequence[str] = PERTURBATIONS,
    correlation: str = "pearson",
    descriptors: Descriptors = None,
    scheduler: str | None = None,
    checkpoint: PathLike | None = None,
    rng: Seed = 0,
) -> Calibration:
    """Calibrate on real graphs, normally the training set. No model's samples are involved.

    `perturbations` names one or more of the four; `correlation` is "pearson" or "spearman"; `descriptors` are
    candidates beside the built-in ones. `scheduler` is the address of a Dask cluster, and `checkpoint` a
    folder from which an interrupted call resumes.
    """
    kinds = list(dict.fromkeys([perturbations] if isinstance(perturbations, str) else perturbations))
    for kind in kinds or [""]:
        check_choice("perturbation", kind, PERTURBATIONS)
    check_choice("correlation", correlation, ("pearson", "spearman"))
    seed, custom = seed_of(rng), named(descriptors)
    source = np.random.default_rng(seed)
    real = admit(graphs, "The set to calibrate on", least=4).graphs
    used = affordable(real, source)
    measures, relative = map(list, zip(*_candidates(used, custom), strict=True))

    shared = {"graphs": used, "measures": measures, "custom": custom}
    cells = [shared | {"kind": k, "seed": (seed, draw, PERTURBATIONS.index(k))} for draw in (1, 2) for k in kinds]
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
    ruler = fit_ruler(Views().describe(ruler_sample(real, seed)))
    calibration = Calibration(table, pd.DataFrame(), tuple(k for k in kinds if k not in detectable), settings, ruler)
    curves = [
        (name, kind, share, value)
        for row, name in calibration.by_descriptor.descriptor.items()
        for kind in kinds
        for share, value in zip(LEVELS, fresh[kind]["mmd2"][row], strict=True)
    ]
    return replace(calibration, curves=pd.DataFrame(curves, columns=["descriptor", "perturbation", "level", "mmd2"]))


def ruler_sample(real: GraphSet, seed: int) -> GraphSet:
    return subsample(real, RULER_LIMIT, np.random.default_rng(seed))
