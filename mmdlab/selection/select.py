"""`select`: run the steps of `obray.py` on real graphs, and tune the ranking kernel on the same damage."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import check_choice
from .._utils.files import PathLike
from .._utils.randomness import Seed, seed_of
from .._utils.sweep import sweep
from .._utils.version import __version__
from ..descriptors.record import Descriptor, Features, Measure, features_of, surviving, together
from ..descriptors.registry import Given, in_use, universal
from ..graphs import GraphSet
from ..identity import order_of
from ..io.admission import Shared, admit
from ..io.objects.convert import as_graphs
from ..perturbations import REGISTRY, applicable, check_applicable, damage
from .calibration import Calibration
from .detection import detect, tie_pvalue
from .obray import LEVELS, RELATIVE_BANDWIDTHS, candidates, correlations, halves, mean_correlation, mmd2_curves
from .ranking import Component, Ranking, RankingKernel
from .subsets import affordable, fitting_sample
from .tuning import COLLAPSE, SHARES, collapsed, concordances, swapped, tuned

WIDE = 64  # median distances, as the ranking kernel's widest term
RANKING_LEVELS = (0.0, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5)  # good models are off by little, so these start fainter
DETECTION_LEVEL = 0.005

Candidates = dict[Descriptor, list[Measure]]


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
    """Calibrate on real graphs, normally the training set, by the algorithm of O'Bray et al. (2022).

    Among descriptors f, kernels k, and bins and bandwidths θ, it finds those whose MMD² from the graphs G grows most
    steadily with the level α of each perturbation P::

        (f, k, θ) = argmax  mean over P of  corr(α, MMD²(f(G), f(P(G, α)); k, θ))

    The same damage tunes the kernel of the calibrated MMD. No model's samples are involved, and the result does not
    depend on the order of the graphs.

    Parameters
    ----------
    graphs : graphs
        At least four, in any form that `as_graphs` takes.
    perturbations : str or sequence of str, optional
        Kinds of damage, as `perturb` names them. By default, all that apply to these graphs.
    correlation : {"pearson", "spearman"}
        How a candidate's MMD² is compared with the level of damage.
    descriptors : mapping, sequence or callable, optional
        Your own, beside the built-in ones. One that fails on damaged graphs is named in `settings["left_out"]`.
    scheduler : str, optional
        The address of a Dask cluster.
    checkpoint : path, optional
        A folder from which an interrupted call resumes.
    rng : int or numpy.random.Generator
        The seed of the splits and the damage.

    Returns
    -------
    Calibration
        Every candidate's correlation, and the ranking kernel.

    References
    ----------
    O'Bray, Horn, Rieck and Borgwardt (2022). Evaluation metrics for graph generative models: problems, pitfalls, and
    practical solutions. ICLR. Section 5.1.

    Examples
    --------
    >>> import mmdlab
    >>> graphs = mmdlab.datasets.generate("watts_strogatz", 20, rng=0)
    >>> calibration = mmdlab.select(graphs, perturbations="remove_edges")
    >>> print(calibration.best.fresh_correlation > 0.9)
    True
    """
    check_choice("correlation", correlation, ("pearson", "spearman"))
    seed, name = seed_of(rng), "The set to calibrate on"
    given = as_graphs(graphs, name=name)
    real = admit(given, name, Shared.of(given), least=4).graphs
    asked = applicable(real) if perturbations is None else perturbations
    kinds = list(dict.fromkeys([asked] if isinstance(asked, str) else asked))
    for kind in kinds or [""]:
        check_applicable(real, kind)
    used = affordable(real, order_of(real), np.random.default_rng(seed))
    options = {descriptor: dict(candidates(descriptor, used)) for descriptor in in_use(real, descriptors)}
    swaps = [*_swaps(options)]
    damages = [*kinds, COLLAPSE, *swaps]
    # A damage's seed is the same whichever others are asked for.
    streams = {kind: REGISTRY[kind].stream for kind in kinds} | {k: i for i, k in enumerate([COLLAPSE, *swaps], 9)}

    def responses(draw: int, kernel: RankingKernel | None) -> dict[str, dict[str, np.ndarray]]:
        shared = {"graphs": used, "tried": {d: list(measures) for d, measures in options.items()}, "kernel": kernel}
        cells = [shared | {"kind": kind, "seed": (seed, draw, streams[kind])} for kind in damages]
        results = sweep(_respond, cells, label="Calibrating", scheduler=scheduler, checkpoint=checkpoint)
        return dict(zip(damages, results, strict=True))

    # The first draw of splits and damage chooses. A fresh one grades the choice, free of the winner's luck.
    first = responses(1, None)
    detectable = [kind for kind in (*kinds, *swaps) if first[kind]["pvalue"] <= DETECTION_LEVEL]
    voting = {
        kind: {d: first[kind][key] for d in options if (key := f"concordance {d.name}") in first[kind]}
        for kind in (*detectable, COLLAPSE)
    }
    kernel = tuned(features_of(options, fitting_sample(real, seed)), voting)
    fresh = responses(2, kernel)

    # A row a candidate. A user's descriptor that failed on any damaged graphs has none.
    cells = [draw[kind] for draw in (first, fresh) for kind in kinds]
    scored = [d for d in options if all(f"mmd2 {d.name}" in cell for cell in cells)]
    table = pd.DataFrame([measure for d in scored for measure in options[d]]).astype({"bins": "Int64"})
    table["relative_bandwidth"] = [relative for d in scored for relative in options[d].values()]
    table["keeps_growing"] = [keeps_growing(d, *candidate) for d in scored for candidate in options[d].items()]
    for prefix, draw in (("", first), ("fresh_", fresh)):
        curves = {kind: np.vstack([draw[kind][f"mmd2 {d.name}"] for d in scored]) for kind in kinds}
        r = {kind: correlations(values, correlation) for kind, values in curves.items()}
        table[f"{prefix}correlation"] = mean_correlation(r[kind] for kind in kinds if kind in detectable)
        table = table.assign(**{prefix + kind: values for kind, values in r.items()})

    settings = {
        "perturbations": kinds,
        "correlation": correlation,
        "seed": seed,
        "graphs": len(real),
        "graphs_perturbed": len(used),
        "fingerprint": real.fingerprint(),
        "left_out": [d.name for d in options if options[d] and d not in scored],
        "mmdlab": __version__,
    }
    calibration = Calibration(table, pd.DataFrame(), tuple(k for k in kinds if k not in detectable), settings, kernel)
    best = calibration.by_descriptor.descriptor.items()
    own = _curves((name, kind, LEVELS, curves[kind][row]) for row, name in best for kind in kinds)
    ladders = (("ranking", k, RANKING_LEVELS if k in kinds else SHARES, fresh[k]["ranking"]) for k in fresh)
    return replace(calibration, curves=own, ranking_curves=_curves(ladders).drop(columns="descriptor"))


def keeps_growing(descriptor: Descriptor, measure: Measure, relative: float) -> bool:
    """Whether a candidate tells far from very far, which no perturbation is strong enough to try.

    Beyond its bandwidth a kernel sees only how closely each set keeps together, and histograms that no longer overlap
    move apart in the earth mover's distance alone. A wide Gaussian kernel sees only means; a wide Laplacian sees more.
    """
    least = RELATIVE_BANDWIDTHS[-1] if descriptor.transform else WIDE  # raw counts span orders of magnitude
    return relative >= least and measure.kernel == ("laplacian_emd" if descriptor.histogram else "laplacian")


def _swaps(descriptors: Iterable[Descriptor]) -> dict[str, Descriptor]:
    """The damage that weighs each joint descriptor, by its name."""
    return {f"swap_{d.name.removesuffix('_with_structure')}": d for d in descriptors if d.split}


def _respond(
    graphs: GraphSet, kind: str, tried: Candidates, kernel: RankingKernel | None, seed: Sequence[int]
) -> dict[str, Any]:
    """One damage, on one split of the graphs: each descriptor's `mmd2_curves`, and what the ranking kernel needs.

    Before it is tuned, that is its candidates' concordances and whether the damage can be detected at all.
    Afterwards, it is the calibrated MMD at each level.
    """
    rng = np.random.default_rng(seed)
    kept, spare = halves(graphs, rng)
    real, found = features_of(tried, kept), dict[str, Any]()
    if swap := _swaps(tried).get(kind):
        ladder = swapped(features_of(tried, spare), swap, rng)
    elif kind == COLLAPSE:
        ladder = collapsed(real, features_of(tried, spare))
    else:
        damaged = {level: damage(spare, kind, level, rng) for level in sorted({*LEVELS, *RANKING_LEVELS})}
        damaged[0.0] = spare  # the same graphs, which have their rows already
        together([damaged[level] for level in RANKING_LEVELS[1:]])
        together([damaged[level] for level in LEVELS if level not in RANKING_LEVELS])  # fewer descriptors see these
        usable = surviving(tried, damaged.values())
        for descriptor in filter(tried.get, usable):
            sets = [damaged[level] for level in LEVELS]
            found[f"mmd2 {descriptor.name}"] = mmd2_curves(descriptor, tried[descriptor], kept, sets)
        ladder = [features_of(usable, damaged[level]) for level in RANKING_LEVELS]
    if kernel:
        ranking = Ranking(kernel, real)
        return found | {"ranking": [ranking.estimate(features).mmd2 for features in ladder]}
    found |= {f"concordance {d.name}": concordances(d, real[d], [each[d] for each in ladder]) for d in ladder[0]}
    if swap and swap.split:
        return found | {"pvalue": tie_pvalue(swap.features(graphs), swap.split, rng)}
    return found if kind == COLLAPSE else found | {"pvalue": detect(real, ladder[-1], rng).pvalue}


def _curves(curves: Iterator[tuple[str, str, Any, np.ndarray]]) -> pd.DataFrame:
    rows = [(name, kind, *point) for name, kind, levels, values in curves for point in zip(levels, values, strict=True)]
    return pd.DataFrame(rows, columns=["descriptor", "perturbation", "level", "mmd2"])


def completed(calibration: Calibration, descriptors: Sequence[Descriptor], real: GraphSet, seed: int) -> Calibration:
    """The calibration as it serves these descriptors, on these graphs.

    It alone says which of the descriptors that all graphs have are in the score. Others that it lacks join with
    the default choices, except joint ones, which only selection can weigh. A name does not identify a user's
    function, so the scale of its rows is measured again.
    """
    kernel, table = dict(calibration._kernel), calibration.table.copy()
    lacking = [d for d in descriptors if d.name not in kernel and not universal(d) and not d.split]
    wanted = [d for d in descriptors if not d.built_in or d in lacking]
    features: Features = features_of(wanted, fitting_sample(real, seed))
    for descriptor, values in features.items():
        kernel[descriptor.name] = kernel.get(descriptor.name, Component(None, 1.0)).refitted(descriptor, values)
        if (rows := table.descriptor == descriptor.name).any():
            used = affordable(real, order_of(real), np.random.default_rng(calibration.settings["seed"]))
            table.loc[rows, "bandwidth"] = [measure.bandwidth for measure, _ in candidates(descriptor, used)]
    return replace(calibration, table=table, _kernel=kernel)
