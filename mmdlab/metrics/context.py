"""What a metric is given, and what it gives back.

A metric is a file in this folder, named in `registry.py`. It defines `for_model(real, model)`, or
`for_all(real, models)`, or both. Each returns `Findings`. It may also define `ahead(real, models)`, which lists long
work on the real graphs alone that another core can begin: a `lasting` function with its further arguments. And it may
define `preparing(real, model)`, which gives work for worker processes to do while the other metrics run, or None.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial, wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from .._utils.cache import remembered_json
from .._utils.forks import aside
from .._utils.keys import Key
from ..descriptors.record import Descriptor, Features, features_of
from ..graphs import GraphSet
from ..identity import arrays_digest, sample_in_order
from ..io.admission import Admitted
from ..selection.calibration import Calibration, calibration_to_json
from ..selection.detection import detect

F = TypeVar("F", bound=Callable[..., Any])

TRAIN_LIMIT = 30_000
MATCH_LIMIT = 200  # graphs a side
MATCH_LEVEL = 0.005


def digest_of(graphs: GraphSet) -> str:
    """A hash of all that the graphs hold, wherever they came from. A fingerprint leaves out conditions, for one."""
    if digest_of not in graphs.memo:
        graphs.memo[digest_of] = Key(arrays_digest(graphs), graphs.texts(), graphs.entries()).digest
    return graphs.memo[digest_of]


@dataclass(eq=False)
class Real:
    """All that is known before any model is seen. `options` holds those of `Evaluator` that one metric alone reads.

    The reference is in canonical order. The training set is as it was listed, so draw from it by `sample_in_order`.
    """

    reference: Admitted
    train: Admitted | None
    descriptors: Sequence[Descriptor]
    calibration: Calibration
    protocol: str
    seed: int
    options: Mapping[str, Any]
    val: Admitted | None = None
    whole: "Real | None" = None  # what `matching.py` made this from
    memo: dict[Any, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"memo": {}}

    @property
    def fitting(self) -> GraphSet:
        """The graphs that kernels are fitted on."""
        return (self.train or self.reference).graphs

    @property
    def sources(self) -> dict[str, Admitted]:
        """The real sets that a sample could be a copy of, by name."""
        sets = {"reference": self.reference, "train": self.train, "val": self.val}
        return {name: each for name, each in sets.items() if each}

    @property
    def known(self) -> list[GraphSet]:
        """The graphs of `sources`, the reference first. Positions among known graphs count through all of them."""
        return [each.graphs for each in self.sources.values()]

    def source_of(self, positions: np.ndarray) -> np.ndarray:
        """The name of the set that holds each of these known graphs."""
        ends = np.cumsum([len(graphs) for graphs in self.known])
        return np.array(list(self.sources))[ends.searchsorted(positions, "right")]

    @cached_property
    def digest(self) -> str | None:
        """A hash of the real graphs, the descriptors, the calibration and the seed.

        There is none with a user's descriptor, which may depend on anything.
        """
        if not all(descriptor.built_in for descriptor in self.descriptors):
            return None
        sets = {name: digest_of(each.graphs) for name, each in self.sources.items()}
        calibration = json.dumps(calibration_to_json(self.calibration))
        return Key(sets, self.descriptors, calibration, self.seed).digest

    @cached_property
    def train_sample(self) -> GraphSet:
        """As much of the training set as is needed to see how real graphs score."""
        return sample_in_order(self.fitting, TRAIN_LIMIT, self.rng("train"))

    @property
    def match_pvalue(self) -> float:
        """That of the two-sample test between the reference and the training set; 1 without one."""
        return _match_pvalue(self) if self.train else 1.0

    @property
    def matched(self) -> bool:
        """Whether there is a training set that can stand in for more graphs like the reference."""
        return self.train is not None and self.match_pvalue > MATCH_LEVEL

    @cached_property
    def pool(self) -> GraphSet:
        """The real graphs that draws are made from. Fewer than four cannot be split, so they never stand alone."""
        reference = self.reference.graphs
        return GraphSet.join([reference, self.train_sample]) if self.matched or len(reference) < 4 else reference

    def features(self, graphs: GraphSet, descriptors: Collection[Descriptor] = ()) -> Features:
        """Those of some descriptors, or of all. They are kept with the set, so that all metrics share them."""
        wanted = descriptors or self.descriptors
        graphs.memo.update(features_of([d for d in wanted if d not in graphs.memo], graphs))
        return {descriptor: graphs.memo[descriptor] for descriptor in wanted}

    def rng(self, step: str) -> np.random.Generator:
        """A stream for each step, so that a model's results do not depend on which others are compared."""
        return np.random.default_rng([self.seed, *step.encode()])


@dataclass(eq=False)
class Model:
    """One model's samples, run by run. The runs are in canonical order, and each is there once."""

    name: str
    runs: Sequence[Admitted]
    numbers: Sequence[int] = (0,)  # each run's position among those given
    starts: Sequence[int] = (0,)  # the position of its first sample among all that were given
    whole: "Model | None" = None  # what `matching.py` drew this from
    is_baseline: bool = False  # whether these are training graphs
    memo: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def pooled(self) -> Admitted:
        return self.runs[0] if len(self.runs) == 1 else Admitted.join(self.runs)

    @cached_property
    def places(self) -> np.ndarray:
        """The position of each of the pooled graphs among all the samples that were given."""
        return np.concatenate([start + run.places for start, run in zip(self.starts, self.runs, strict=True)])


def as_given(real: Real, model: Model) -> tuple[Real, Model]:
    """All the graphs, where some were drawn from them to match. Papers count and score all."""
    return real.whole or real, model.whole or model


@dataclass
class Findings:
    """A metric's part of the result.

    Attributes
    ----------
    summary : dict
        Columns of `summary`: a value each from `for_model`, and {model name: value} from `for_all`.
    runs : dict
        Columns of `runs`, with a value for each of the model's runs.
    tables : dict
        Tables of the result, by attribute name. Those from `for_model` get a `model` column, and are joined.
    notes : list of str
        Warnings.
    settings : dict
        Entries of `settings`, as JSON takes them.
    subsampled : dict
        For each step that has a limit, how many graphs it takes at most and how many it was offered.
    """

    summary: dict[str, Any] = field(default_factory=dict)
    runs: dict[str, Sequence[Any]] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    subsampled: dict[str, tuple[int, int]] = field(default_factory=dict)


def once(compute: F) -> F:
    """Remember `compute(real, ...)`: with the model if its last argument is one, and otherwise with the real graphs."""

    @wraps(compute)
    def lookup(real: Real, *more: Any) -> Any:
        memo = more[-1].memo if more and isinstance(more[-1], Model) else real.memo
        key = (lookup, *(each for each in more if not isinstance(each, Model)))
        if key not in memo:
            memo[key] = memo.pop((begun, *key))() if (begun, *key) in memo else compute(real, *more)
        return memo[key]

    return cast(F, lookup)


@contextmanager
def begun(real: Real, calls: Sequence[tuple[Any, ...]]) -> Iterator[None]:
    """Start each `function(real, *more)` in turn in another process, if allowed. A call in the block waits for it."""
    _ = calls and real.matched  # which the copy would otherwise find out again
    with aside(*(partial(function, real, *more) for function, *more in calls)) as results:
        waiting = {(begun, *call): result for call, result in zip(calls, results, strict=True)}
        real.memo |= waiting
        try:
            yield
        finally:
            for key in waiting:
                real.memo.pop(key, None)


def lasting(compute: F) -> F:
    """Remember `compute(real, ...)` on disk too, for the next run on the same real graphs.

    It may read what `Real.digest` covers and its other arguments, so not `real.protocol`, and must give what JSON can
    hold.
    """

    @wraps(compute)
    def lookup(real: Real, *more: Any) -> Any:
        if not real.digest:
            return json.loads(json.dumps(compute(real, *more)))
        name = compute.__module__, compute.__qualname__
        return remembered_json("calibrations", lambda: compute(real, *more), name, real.digest, more)

    return once(cast(F, lookup))


@lasting
def _match_pvalue(real: Real) -> float:
    rng = real.rng("match")
    sets = real.reference.graphs, real.fitting
    reference, train = (real.features(sample_in_order(each, MATCH_LIMIT, rng)) for each in sets)
    return detect(reference, train, rng).pvalue
