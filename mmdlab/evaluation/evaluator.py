"""`Evaluator` and `evaluate`: from sets of graphs to a conclusion."""

import math
import platform
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from .._utils.errors import check_choice
from .._utils.files import PathLike
from .._utils.randomness import Seed, seed_of
from .._utils.version import __version__
from ..descriptors.limits import check_work
from ..descriptors.registry import Given, in_use
from ..graphs import GraphSet, as_graphs
from ..graphs.admission import Admitted, Shared, admit, model_runs, warned
from ..metrics.context import Model, Real
from ..metrics.molecules import chosen_metrics
from ..metrics.pgd import classifier_of
from ..metrics.protocols import PROTOCOLS, PUBLISHED, caveats
from ..metrics.ratio import convention_of, with_ratio
from ..metrics.scores import run_scores
from ..metrics.validity import Predicate, choose_rule
from ..selection.algorithm import completed, select
from ..selection.calibration import Calibration
from .comparison import run_metrics
from .results import Evaluation


class Evaluator:
    """One calibration for many comparisons: the real graphs are calibrated on and described once.

    train        The models' training set. It sets the kernels (else the reference does), the baseline and novelty.
    protocol     "calibrated", or a published protocol whose scores are wanted instead of the calibrated ones.
                 Ranks, tests and verdicts always use the calibrated ranking score.
    calibration  A `Calibration`, or the path of a saved one, to use instead of calibrating.
    descriptors  More descriptors, such as an encoder: {name: callable from a `GraphSet` to a matrix}.
    labels       False ignores node and edge labels.
    attributes   False ignores continuous node and edge attributes.
    directed, weighted, symmetrize
                 As for `as_graphs`, for every set. A `GraphSet` remembers how it was read, and needs none.
    validity     "dag", "planar", "tree", "lobster", "grid", "sbm", a predicate on a networkx graph, None, or "auto"
                 for the narrowest of these rules that the reference keeps.
    ratio        "defog" (the default) or "bergmeister". Needs a published protocol and `train`.
    pgd          True adds PolyGraph Discrepancy by logistic regression; a scikit-learn-style classifier replaces it.
    molecule_metrics  For molecules, which of `molecule_metrics`'s to add: all by default, and none for [].
    """

    def __init__(
        self,
        reference: Any,
        *,
        train: Any = None,
        protocol: str = "calibrated",
        calibration: Calibration | PathLike | None = None,
        descriptors: Given = None,
        labels: bool = True,
        attributes: bool = True,
        directed: bool = False,
        weighted: bool = False,
        symmetrize: bool = False,
        validity: str | Predicate | None = "auto",
        ratio: str | None = None,
        pgd: Any = False,
        molecule_metrics: Iterable[str] | None = None,
        rng: Seed = 0,
    ) -> None:
        check_choice("protocol", protocol, PROTOCOLS)
        options = {"validity": validity, "ratio": convention_of(ratio, protocol, train is not None), "pgd": pgd}
        options["molecule_metrics"] = chosen_metrics(molecule_metrics)
        classifier_of(pgd)  # a wrong one is refused before the long work
        self._read = partial(as_graphs, directed=directed, weighted=weighted, symmetrize=symmetrize)
        seed, given = seed_of(rng), self._read(reference, name="reference")
        train = None if train is None else self._read(train, name="train")
        if validity != "auto":
            choose_rule(validity, given)  # a mistyped rule is refused before the long work
        check_work(given, "reference")
        self._shared = Shared.of(given, labels=labels, attributes=attributes)
        self._shared = self._shared.narrowed(given, [("train", train)] if train else [])
        test = admit(given, "reference", self._shared, least=4 if train is None else 2)
        test.warnings.extend(map(warned, caveats(protocol, test.graphs)))
        if train is not None:
            train = admit(train, "train", self._shared, least=4, real=test.graphs)
            check_work(train.given, "train")
        records, fitting = in_use(test.graphs, descriptors), (train or test).graphs
        if calibration is None:
            calibration = select(fitting, rng=seed)
        elif not isinstance(calibration, Calibration):
            calibration = Calibration.load(calibration)
        self.calibration = completed(calibration, records, fitting, seed)
        self._real = Real(test, train, records, self.calibration, protocol, seed, options)
        self._reals = {self._shared.numbers: self._real}

    def score(self, samples: Any) -> dict[str, float]:
        """Flat floats for a training log: the ranking score "mmd2", and MMD² for each descriptor.

        Under a published protocol, its scores instead, and with `train` their "ratio".
        If an untrained model leaves too few graphs with any
        nodes to estimate from, there is a warning and every value is infinite.
        """
        samples = self._read(samples, name="samples")
        if len(samples) > 1 and np.count_nonzero(samples.n_nodes) < 2:
            warned("Fewer than 2 samples have any nodes, so every score is infinite.")
            return dict.fromkeys(self._score(self._real.reference.graphs[:2]), math.inf)
        return self._score(samples)

    def _score(self, samples: GraphSet) -> dict[str, float]:
        protocol = self._real.protocol
        real, models, _ = self._admit({"samples": [samples]}, least=1 if protocol in PUBLISHED else 2)
        (scores,) = run_scores(real, protocol, models["samples"])
        return {"mmd2" if name == "ranking" else name: value for name, value in with_ratio(real, scores).items()}

    def evaluate(self, models: Mapping[str, Any]) -> Evaluation:
        """Compare {name: samples}. A list of sample sets under one name holds several runs of that model."""
        real, admitted, shared = self._admit(model_runs(models, self._read), least=2)
        found = run_metrics(real, admitted)
        sets = [real.reference, real.train, *(run for model in admitted.values() for run in model.runs)]
        libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "networkx", "scikit-learn")}
        settings = {
            "protocol": real.protocol,
            "seed": real.seed,
            "descriptors": [descriptor.name for descriptor in real.descriptors],
            **found.settings,
            "reference": _record(real.reference),
            "train": _record(real.train) if real.train else None,
            "models": {name: [*map(_record, model.runs)] for name, model in admitted.items()},
            "subsampled": {step: used for step, (used, _) in found.subsampled.items()},
            "versions": {"mmdlab": __version__, "python": platform.python_version(), **libraries},
        }
        notes = [*shared.notes, *(note for each in sets if each for note in each.warnings), *found.notes]
        return Evaluation(found.tables, self.calibration, settings, list(dict.fromkeys(notes)))

    def _admit(self, runs: Mapping[str, list[GraphSet]], least: int) -> tuple[Real, dict[str, Model], Shared]:
        """The real graphs and the models, without the weights or attributes that some run lacks."""
        reference = self._real.reference.graphs
        named = [(name, run) for name, sets in runs.items() for run in sets]
        for name, run in named:
            check_work(run, name)
        shared = self._shared.narrowed(reference, named)
        if shared.numbers not in self._reals:
            self._reals[shared.numbers] = _trimmed(self._real, shared)
        models = {
            name: Model(name, [admit(run, name, shared, least=least, real=reference) for run in sets])
            for name, sets in runs.items()
        }
        return self._reals[shared.numbers], models, shared


def _trimmed(real: Real, shared: Shared) -> Real:
    def trim(admitted: Admitted) -> Admitted:
        return admitted._replace(graphs=shared.trimmed(admitted.graphs))

    reference, train = trim(real.reference), trim(real.train) if real.train else None
    caveats(real.protocol, reference.graphs)  # a protocol that needs what is gone refuses
    descriptors = [descriptor for descriptor in real.descriptors if descriptor.applies(reference.graphs)]
    return replace(real, reference=reference, train=train, descriptors=descriptors, memo={})


def _record(admitted: Admitted) -> dict[str, Any]:
    given = admitted.given
    return {"graphs": len(admitted.graphs), "fingerprint": given.fingerprint(), "cleaned": dict(given.cleaned)}


def evaluate(
    reference: Any,
    models: Mapping[str, Any],
    *,
    train: Any = None,
    protocol: str = "calibrated",
    calibration: Calibration | PathLike | None = None,
    descriptors: Given = None,
    labels: bool = True,
    attributes: bool = True,
    directed: bool = False,
    weighted: bool = False,
    symmetrize: bool = False,
    validity: str | Predicate | None = "auto",
    ratio: str | None = None,
    pgd: Any = False,
    molecule_metrics: Iterable[str] | None = None,
    rng: Seed = 0,
) -> Evaluation:
    """Compare models, {name: samples}, with the reference. The options are those of `Evaluator`.

    If the reference has labels and another set has none, all are compared on structure alone, with a warning.
    Likewise, weights and attributes count only if every set has them.
    """
    read = partial(as_graphs, directed=directed, weighted=weighted, symmetrize=symmetrize)
    reference, runs = read(reference, name="reference"), model_runs(models, read)
    train = None if train is None else read(train, name="train")
    others = [(name, run) for name, sets in runs.items() for run in sets] + ([("train", train)] if train else [])
    for name, graphs in others:  # before the calibration, which takes a while
        check_work(graphs, name)
    shared = Shared.of(reference, others, labels=labels, attributes=attributes)
    result = Evaluator(
        shared.trimmed(reference),
        train=None if train is None else shared.trimmed(train),
        protocol=protocol,
        calibration=calibration,
        descriptors=descriptors,
        labels=shared.node_labels or shared.edge_labels,
        validity=validity,
        ratio=ratio,
        pgd=pgd,
        molecule_metrics=molecule_metrics,
        rng=rng,
    ).evaluate({name: [*map(shared.trimmed, sets)] for name, sets in runs.items()})
    return replace(result, warnings=[*shared.notes, *result.warnings])
