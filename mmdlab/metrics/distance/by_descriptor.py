"""What does each descriptor score, under the calibrated protocol and a published one, and what do real graphs?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.randomness import subsample
from ...descriptors.record import size_of, taken
from ...graphs import GraphSet
from ...identity import in_order, order_of
from ...io.admission import Admitted
from ...kinds.registry import kinds_of
from ...mmd.permutation import real_band
from ...selection.calibration import measure_of
from ...selection.ranking import Ranking
from ..context import TRAIN_LIMIT, Findings, Model, Real, as_given, lasting, once
from ..published.carrying_out import BATCH, Scorer
from ..published.protocols import PUBLISHED, Protocol, is_published
from .calibrated_mmd import estimates, from_some_pairs, pairing, partners, parts, ranking
from .some_pairs import Part, is_large

BAND_LIMIT = 1000
REFITS = 10
Key = tuple[str, str]  # protocol and descriptor


def protocols_of(real: Real) -> tuple[str, str]:
    usual = next((kind.usual_protocol for kind in kinds_of(real.reference.graphs) if kind.usual_protocol), "gran")
    return "calibrated", real.protocol if is_published(real.protocol) else usual


@once
def scorer(real: Real, protocol: str) -> Scorer:
    if is_published(protocol):
        return Scorer(PUBLISHED[protocol], real.reference.graphs)
    names = [descriptor.name for descriptor in real.descriptors]
    selected = (measure_of(row) for row in real.calibration.by_descriptor.itertuples() if row.descriptor in names)
    return Scorer(Protocol(tuple(selected), unbiased=True), real.reference.graphs, real.descriptors)


def _users(real: Real) -> list[str]:
    return [descriptor.name for descriptor in real.descriptors if not descriptor.built_in]


def reported_scores(real: Real, model: Model) -> list[dict[str, float]]:
    """Each run's scores under the protocol that was asked for. Users' descriptors have theirs under every one."""
    runs = run_scores(real, real.protocol, model)
    if not _users(real):
        return runs
    calibrated = run_scores(real, "calibrated", model)
    return [run | {name: own[name] for name in _users(real)} for run, own in zip(runs, calibrated, strict=True)]


def _selected_scores(real: Real, model: Model, graphs: GraphSet) -> dict[str, float]:
    of = scorer(real, "calibrated")
    if not is_large(len(of.reference), len(graphs)):
        return of(graphs)
    sides = {measure.descriptor: Part(*of.both_sides(graphs, measure)) for measure in of.protocol.measures}
    return {name: from_some_pairs(real, model, [part])[0].mmd2 for name, part in sides.items()}


@once
def run_scores(real: Real, protocol: str, model: Model) -> list[dict[str, float]]:
    """Each run's scores. A descriptor for which no kernel was selected gives its part of the calibrated MMD."""
    if is_published(protocol):
        real, model = as_given(real, model)
        return [scorer(real, protocol)(run.graphs) for run in model.runs]
    own = [_selected_scores(real, model, run.graphs) for run in model.runs]
    return [
        {"ranking": estimate.mmd2} | {descriptor.name: part.mmd2 for descriptor, part in run.items()} | selected
        for estimate, run, selected in zip(estimates(real, model), parts(real, model), own, strict=True)
    ]


@lasting
def _of_train(real: Real, protocol: str, whole: bool) -> tuple[dict[str, float], int]:
    of = scorer(real, protocol)
    if whole and len(real.fitting) > BATCH:
        return of.of_many(real.fitting, real.rng("baseline").permutation(order_of(real.fitting)))
    train = in_order(real.fitting) if whole else real.train_sample
    train = replace(train) if is_large(len(of.reference), len(train)) else train  # a copy lets its features go
    model = Model("train", [Admitted(train, train, [])], is_baseline=True)
    return run_scores(real, protocol, model)[0], max(partners(real, model), default=0)


def _baseline(real: Real, protocol: str) -> tuple[dict[str, float], int]:
    """The scores, and how many graphs their estimate took if there is one: in all, or as each graph's partners."""
    return _of_train(real, protocol, is_published(protocol) and protocol == real.protocol) if real.train else ({}, 0)


def baseline(real: Real, protocol: str) -> dict[str, float]:
    """The training set's scores; none without one. A published protocol that was asked for has those of all of it."""
    return _baseline(real, protocol)[0]


@once
def _grams(real: Real, protocols: tuple[str, str]) -> dict[Key, list[np.ndarray]]:
    pool = subsample(real.pool, BAND_LIMIT, np.random.default_rng(real.seed))
    by_descriptor = ranking(real).grams(real.features(pool))
    selected = {(p, name): grams for p in protocols for name, grams in scorer(real, p).grams(pool).items()}
    rest = {("calibrated", d.name): [gram] for d, gram in by_descriptor.items()}
    whole = {("calibrated", "ranking"): [ranking(real).mean(by_descriptor)]}
    return whole | {key: grams for key, grams in rest.items() if key not in selected} | selected


@once
def _optimism(real: Real) -> dict[Key, float]:
    """How much higher fresh real graphs score than the band says, if the kernel was fitted on the reference itself.

    A scaling flatters the graphs that it was fitted on. Fitting it on half of them shows by how much at most.
    """
    rng, components = real.rng("optimism"), ranking(real).components
    features, gains = real.features(subsample(real.pool, BAND_LIMIT, rng)), []
    scaled = {d: features[d] for d, component in components.items() if component.affine}
    for _ in range(REFITS):
        fitted, held = (taken(scaled, half) for half in np.array_split(rng.permutation(size_of(features)), 2))
        refitted = {d.name: components[d].refitted(d, values) for d, values in fitted.items()}
        before, after = (Ranking(kernel, fitted).parts(held) for kernel in (real.calibration._kernel, refitted))
        gains.append([after[d].mmd2 - before[d].mmd2 if d in scaled else 0 for d in components])
    gain = dict(zip(components, np.mean(gains, axis=0).clip(0), strict=True))
    selected = {measure.descriptor for measure in scorer(real, "calibrated").protocol.measures}
    own = {("calibrated", d.name): value for d, value in gain.items() if d.name not in selected}
    return own | {("calibrated", "ranking"): float(ranking(real).mean(gain))}


@lasting
def _bands(real: Real, protocols: tuple[str, str], n: int) -> dict[str, dict[str, tuple[float, float]]]:
    m, rng = len(real.reference.graphs), np.random.default_rng((real.seed, n))
    bands: dict[str, dict[str, tuple[float, float]]] = {protocol: {} for protocol in protocols}
    for (protocol, name), grams in _grams(real, protocols).items():
        bands[protocol][name] = real_band(grams, m, n, unbiased=protocol == "calibrated", rng=rng)
    return bands


def _size(model: Model) -> int:
    return round(np.mean([len(run.graphs) for run in model.runs]))


def ahead(real: Real, models: Mapping[str, Model]) -> list[tuple[Any, ...]]:
    sizes = {*map(_size, models.values())}
    return [(_bands, protocols_of(real), *sizes)] if len(sizes) == 1 else []  # several share their Gram matrices


def _rows(real: Real, protocol: str, model: Model) -> list[dict[str, Any]]:
    real, model = as_given(real, model) if is_published(protocol) else (real, model)
    n = _size(model)
    floor, used = 1 / len(real.reference.graphs) + 1 / n, scorer(real, protocol).protocol
    measures = {measure.descriptor: measure._asdict() for measure in used.measures}
    # A paper's "Training set" row is the training set's whatever it is like, since the Ratio divides by it.
    of_train = (
        baseline(real, protocol) if real.matched or (protocol == real.protocol and is_published(protocol)) else {}
    )
    rows = []
    for name, value in pd.DataFrame(run_scores(real, protocol, model)).mean().items():
        low, high = _bands(real, protocols_of(real), n)[protocol][name]
        high += 0 if real.train else _optimism(real).get((protocol, name), 0)
        row = {"protocol": protocol, "descriptor": name, "mmd2": value}
        row |= {"baseline": of_train.get(name, np.nan), "band_low": low, "band_high": high}
        row |= {"kernel": "ranking", "bins": None, "bandwidth": np.nan} | measures.get(name, {})
        row |= {"bandwidth": np.nan} if used.ranged else {}
        # Under a kernel so narrow that only the diagonal counts, the biased estimate is 1/m + 1/n for any data.
        rows.append(row | {"on_floor": not used.unbiased and abs(value / floor - 1) < 0.2 and low > 0.6 * floor})
    return rows


@once
def score_table(real: Real, model: Model) -> pd.DataFrame:
    rows = [row for protocol in protocols_of(real) for row in _rows(real, protocol, model)]
    return pd.DataFrame(rows).astype({"bins": "Int64"})


def for_model(real: Real, model: Model) -> Findings:
    table = score_table(real, model)
    by_run = pd.DataFrame(reported_scores(real, model)).drop(columns="ranking", errors="ignore")
    shown = table
    if is_published(real.protocol):
        own = table[(table.protocol == "calibrated") & table.descriptor.isin(_users(real))]
        shown = pd.concat([table[table.protocol == real.protocol], own]).assign(protocol=real.protocol)
    subsampled = {"real-against-real band": (BAND_LIMIT, sum(map(len, real.known)))}
    if real.train:
        subsampled["baseline"] = TRAIN_LIMIT, len(real.fitting)
    if is_published(real.protocol) and (used := _baseline(real.whole or real, real.protocol)[1]):
        subsampled[f"the {real.protocol} protocol's baseline"] = used, len(real.fitting)
    subsampled |= pairing(real, model, _baseline(real, "calibrated")[1] if real.matched else 0)
    return Findings(
        dict(table.loc[0, ["baseline", "band_low", "band_high"]]),
        runs=by_run.to_dict("list"),
        tables={"scores": shown},
        subsampled=subsampled,
    )


def for_all(real: Real, models: Mapping[str, Model]) -> Findings:
    stuck: dict[str, list[str]] = {}
    for name, model in models.items():
        for descriptor in score_table(real, model).query("on_floor").descriptor:
            stuck.setdefault(descriptor, []).append(name)
    where = "; ".join(f"{descriptor} for {', '.join(names)}" for descriptor, names in sorted(stuck.items()))
    note = (
        f"Some scores of the {protocols_of(real)[1]} protocol sit on their floor, which the sizes of the two sets "
        f"fix whatever the graphs are: {where}."
    )
    return Findings(notes=[note] if stuck else [])
