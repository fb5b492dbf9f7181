"""Are the samples valid, unique, new and no near copies? Shares of all samples, beside the real graphs' own."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ..descriptors.wl import colours
from ..graphs import GraphSet
from ..graphs.admission import Admitted
from ..mmd.permutation import ALPHA
from .context import Findings, Model, Real, once
from .copies import CopyIndex, Matches
from .isomorphism import classes
from .validity import Predicate, check, choose_rule

SHARES = ("valid", "unique", "novel", "vun", "near_copies")
RATES = (*SHARES, "near_copies_of_train", "near_copies_of_reference")


def binomial_interval(count: int, total: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval."""
    low = betaincinv(count, total - count + 1, ALPHA / 2) if count else 0.0
    high = betaincinv(count + 1, total - count, 1 - ALPHA / 2) if count < total else 1.0
    return float(low), float(high)


@once
def _rule(real: Real) -> tuple[str, Predicate] | None:
    return choose_rule(real.options["validity"], real.reference.graphs)


@once
def copy_index(real: Real) -> CopyIndex:
    return CopyIndex(real.pool)


@once
def matches(real: Real, model: Model) -> Matches:
    return copy_index(real).match(model.pooled.graphs)


def _hashes(graphs: GraphSet) -> np.ndarray:
    if _hashes not in graphs.memo:
        graphs.memo[_hashes] = np.add.reduceat(colours(graphs, 3)[-1], graphs.offsets[:-1])
    return graphs.memo[_hashes]


def _counts(real: Real, samples: Admitted, found: Matches, name: str) -> tuple[dict[str, int], int]:
    """How many samples have each quality, and for how many the search for an isomorphism gave up."""
    graphs, rule = samples.graphs, _rule(real)
    # Only training graphs that share a hash with a sample can be isomorphic to one.
    alike = [real.train.graphs[np.isin(_hashes(real.train.graphs), _hashes(graphs))]] if real.train else []
    first, undecided = (column[-len(graphs) :] for column in classes(GraphSet.join([*alike, graphs])))
    flags = {"unique": np.isin(np.arange(len(graphs)), np.unique(first, return_index=True)[1])}
    if rule:
        flags["valid"] = check(samples.given.nonempty(), rule[1], name)
    elif "invalid samples" in samples.given.cleaned:  # a molecule is valid if it parsed
        flags["valid"] = np.ones(len(graphs), bool)
    flags["near_copies"] = near = copy_index(real).flagged(found.closeness)
    flags["near_copies_of_reference"] = near & (found.nearest < len(real.reference.graphs))
    if real.train:
        flags["novel"] = first >= len(alike[0])
        flags["near_copies_of_train"] = near & ~flags["near_copies_of_reference"]
    if real.train and "valid" in flags:
        flags["vun"] = flags["valid"] & flags["unique"] & flags["novel"]
    return {rate: int(flags[rate].sum()) for rate in RATES if rate in flags}, int(undecided.sum())


@once
def _real_counts(real: Real) -> dict[str, int]:
    m = len(real.reference.graphs)
    counts, _ = _counts(real, real.reference, Matches(np.zeros(m, int), np.zeros(m)), "reference")
    near = round(m * copy_index(real).real_flags.mean())
    of_reference = round(near * m / len(real.pool))  # a real graph's neighbour is as likely in one set as in the other
    shares = {"": near, "_of_reference": of_reference, "_of_train": near - of_reference}
    return counts | {f"near_copies{part}": count for part, count in shares.items()}


def for_model(real: Real, model: Model) -> Findings:
    samples, m, theirs = model.pooled, len(real.reference.graphs), _real_counts(real)
    counts, undecided = _counts(real, samples, matches(real, model), model.name)
    total, real_total = (len(each.given) + each.unparsed for each in (samples, real.reference))
    rows = [
        (rate, count / total, count, total, *binomial_interval(count, total), theirs.get(rate, np.nan) / real_total)
        for rate, count in counts.items()
    ]
    notes = []
    if overlap := m - theirs.get("novel", m):
        notes.append(f"{overlap:,} of the {m:,} reference graphs are also in the training set.")
    if undecided:
        notes.append(
            f"{model.name}: isomorphism is undecided for {undecided:,} samples, which count as unique and novel."
        )
    sizes = {
        "graphs": len(samples.graphs),
        "empty": samples.empty,
        "unparsed": samples.unparsed,
        "undecided": undecided,
    }
    return Findings(
        {rate: counts.get(rate, np.nan) / total for rate in SHARES} | sizes,
        tables={"rates": pd.DataFrame(rows, columns=["rate", "share", "count", "total", "low", "high", "real"])},
        notes=notes,
        settings={"validity": (_rule(real) or [None])[0], "near_copy_threshold": copy_index(real).threshold},
    )
