"""`Evaluator` and `evaluate`: from sets of graphs to a conclusion."""

import math
import platform
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import InputWarning, check_choice
from .._utils.files import PathLike
from .._utils.progress import progress
from .._utils.randomness import Seed, seed_of
from .._utils.version import __version__
from ..descriptors.views import Descriptors, Views, stacked, view
from ..graphs import GraphSet, as_graphs
from ..metrics import classifier, yardsticks
from ..metrics.diagnosis import diagnose
from ..metrics.novelty import Novelty
from ..metrics.protocols import LEGACY, PROTOCOLS
from ..metrics.scoreboard import BAND_LIMIT, Scoreboard
from ..metrics.two_sample import TEST_LIMIT, compare_described
from ..metrics.validity import Predicate, choose_rule
from ..metrics.verdicts import compare_pairs
from ..mmd.inference import Estimate, standard_error
from ..selection.algorithm import RULER_LIMIT, select
from ..selection.calibration import Calibration
from ..selection.inputs import Admitted, admit, check_enough, model_runs
from .results import Evaluation

EXAMPLES = 3


class Evaluator:
    """One ruler for many comparisons: the real graphs are calibrated on and described once.

    train        The models' training set. It sets the kernels (else the reference does), the baseline and novelty.
    protocol     "calibrated", or a published protocol whose scores are wanted instead of the calibrated ones.
                 Ranks, tests and verdicts always use the calibrated ranking score.
    calibration  A `Calibration`, or the path of a saved one, to use instead of calibrating.
    descriptors  More descriptors, such as an encoder: {name: callable from a `GraphSet` to a matrix}.
    labels       False ignores node and edge labels.
    validity     "planar", "tree", "lobster", "grid", "sbm", a predicate on a networkx graph, None, or "auto"
                 for the narrowest of these rules that the reference keeps.
    """

    def __init__(
        self,
        reference: Any,
        *,
        train: Any = None,
        protocol: str = "calibrated",
        calibration: Calibration | PathLike | None = None,
        descriptors: Descriptors = None,
        labels: bool = True,
        validity: str | Predicate | None = "auto",
        rng: Seed = 0,
    ) -> None:
        check_choice("protocol", protocol, PROTOCOLS)
        self._protocol, self._validity, self._seed = protocol, validity, seed_of(rng)
        reference = as_graphs(reference, name="reference")
        if validity != "auto":
            choose_rule(validity, reference)  # a mistyped rule is refused before the long work
        self._views = Views.of(reference, labels=labels, custom=descriptors)
        self._reference = admit(reference, "reference", least=4 if train is None else 2, views=self._views)
        self._train = None if train is None else self._admit(train, "train", least=4)
        real, trained = self._reference.graphs, self._train.graphs if self._train else None
        if calibration is None:
            calibration = select(trained or real, rng=self._seed)
        elif not isinstance(calibration, Calibration):
            calibration = Calibration.load(calibration)
        legacy = protocol if protocol in LEGACY else "gran"
        self._board = Scoreboard(real, trained, self._views, calibration, legacy, self._seed)
        self.calibration = replace(calibration, _ruler=self._board.ruler)

    def score(self, samples: Any) -> dict[str, float]:
        """Flat floats for a training log: the ranking score "mmd2", and MMD² for each descriptor.

        Under a published protocol, its scores instead. If an untrained model leaves too few graphs with any
        nodes to estimate from, there is a warning and every value is infinite.
        """
        samples = as_graphs(samples, name="samples")
        if len(samples) > 1 and np.count_nonzero(samples.n_nodes) < 2:
            warnings.warn(
                "Fewer than 2 samples have any nodes, so every score is infinite.", InputWarning, stacklevel=2
            )
            names = [m.descriptor for m in LEGACY[self._protocol].measures] if self._protocol in LEGACY else None
            return dict.fromkeys(names or ["mmd2", *self._board.described], math.inf)
        return self._score(samples)

    def _score(self, samples: Any) -> dict[str, float]:
        if self._protocol in LEGACY:
            return self._board.scorers[self._protocol](self._admit(samples, "samples", least=1).graphs)
        scores = self._board.calibrated(self._admit(samples, "samples", least=2).graphs).scores
        return {"mmd2" if name == "ranking" else name: value for (_, name), value in scores.items()}

    def evaluate(self, models: Mapping[str, Any]) -> Evaluation:
        """Compare {name: samples}. A list of sample sets under one name holds several runs of that model."""
        runs = {name: [self._admit(run, name, least=2) for run in sets] for name, sets in model_runs(models).items()}
        board, (novelty, rule) = self._board, self._novelty
        notes = [
            note for each in (self._reference, self._train, *chain(*runs.values())) if each for note in each.warnings
        ]
        if novelty.overlap:
            notes.append(
                f"{novelty.overlap:,} of the {len(board.reference):,} reference graphs are also in the training set."
            )
        found = {name: self._assess(name, runs[name], notes) for name in progress(runs, "Comparing models")}

        rows = [{"model": name} | row for name, (row, _, _) in found.items()]
        summary = pd.DataFrame(rows).set_index("model").sort_values("mmd2", kind="stable")
        summary.insert(1, "rank", summary.mmd2.round(12).rank(method="min").astype(int))
        graphs = {name: [run.graphs for run in sets] for name, sets in runs.items()}
        summary["stability"] = pd.Series(
            yardsticks.first_shares(self.calibration, board.reference, graphs, [self._seed])
        )
        frames = {
            kind: pd.concat({name: found[name][2][kind] for name in summary.index}, names=["model"])
            .reset_index("model")
            .reset_index(drop=True)
            for kind in ("scores", "diagnosis", "rates", "examples")
        }
        if self._protocol in LEGACY:
            frames["scores"] = frames["scores"][frames["scores"].protocol == self._protocol].reset_index(drop=True)
        if len(stuck := frames["scores"].query("on_floor")):
            where = (f"{name} for {', '.join(rows.model)}" for name, rows in stuck.groupby("descriptor"))
            notes.append(
                f"Some scores of the {stuck.protocol.iloc[0]} protocol sit on their floor of 1/m + 1/n, and mostly "
                f"reflect the sample sizes: {'; '.join(where)}."
            )
        smallest = min(len(run) for sets in graphs.values() for run in sets)
        return Evaluation(
            summary,
            pairs=compare_pairs({name: found[name][1] for name in summary.index}),
            sensitivity=yardsticks.sensitivity(
                self._views, board.real, len(board.reference), smallest, self._rng("power")
            ),
            calibration=self.calibration,
            settings=self._settings(runs, rule),
            warnings=notes,
            **frames,
        )

    def _admit(self, graphs: Any, name: str, *, least: int) -> Admitted:
        return admit(graphs, name, least=least, real=self._reference.graphs, views=self._views)

    def _rng(self, step: str) -> np.random.Generator:
        """A stream for each step, so that a model's results do not depend on which others are compared."""
        return np.random.default_rng([self._seed, *step.encode()])

    @cached_property
    def _novelty(self) -> tuple[Novelty, str | None]:
        name, rule = choose_rule(self._validity, self._reference.graphs) or (None, None)
        return Novelty(self._reference, self._board.train, rule), name

    @cached_property
    def _rewiring(self) -> pd.DataFrame:
        if "rewire_edges" in self.calibration.undetectable:
            return pd.DataFrame()
        board = self._board
        return yardsticks.rewiring_curve(board.ruler, self._views, board.reference, board.train, self._rng("scale"))

    def _assess(
        self, name: str, runs: list[Admitted], notes: list[str]
    ) -> tuple[dict[str, Any], list[Estimate], dict[str, pd.DataFrame]]:
        """One model's summary row, estimates and tables. Scores are means over its runs; the rest pools them."""
        board = self._board
        scored = [board.all_protocols(run.graphs) for run in runs]
        estimates, described = [run.estimate for run in scored], stacked(*(run.described for run in scored))
        pooled = runs[0]
        if len(runs) > 1:
            pooled = Admitted(GraphSet.join([r.given for r in runs]), GraphSet.join([r.graphs for r in runs]), [])

        scores = board.table(scored)
        rates, undecided, copy = self._novelty[0].assess(pooled, name)
        if undecided:
            notes.append(
                f"{name}: isomorphism is undecided for {undecided:,} samples, which count as unique and novel."
            )
        both = stacked(board.described, described)
        points = [
            values.cumsum(axis=1) if view(each).metric == "cramer" else board.ruler[each].points(values)
            for each, values in both.items()
        ]
        ranking = scores.iloc[0]
        row = {
            "mmd2": ranking.mmd2,
            "error": standard_error(estimates, board.ranking.own_reach),
            "pvalue": compare_described(board.described, described, self._rng("test")).pvalue,
            **ranking[["baseline", "band_low", "band_high"]],
            "rewired": yardsticks.rewired_equivalent(self._rewiring, ranking.mmd2),
            "js_bound": classifier.js_bound(points, len(board.reference), self._rng("classifier")),
            **dict.fromkeys(("valid", "unique", "novel", "vun", "near_copies"), np.nan),
            "graphs": len(pooled.graphs),
            "empty": pooled.empty,
            "unparsed": pooled.unparsed,
            "undecided": undecided,
            "runs": len(runs),
            "run_spread": pd.Series([estimate.mmd2 for estimate in estimates]).std(),
        }
        row |= {rate["rate"]: rate["share"] for rate in rates if rate["rate"] in row}
        tables = {
            "scores": scores,
            "diagnosis": diagnose(board.reference, pooled.graphs, self._rng("diagnosis")),
            "rates": pd.DataFrame(rates),
            "examples": self._examples(pooled, np.concatenate([estimate.witness for estimate in estimates]), copy),
        }
        return row, estimates, tables

    def _examples(self, samples: Admitted, witness: np.ndarray, copy: dict[str, Any] | None) -> pd.DataFrame:
        """Positions count every graph of a set as it was given, empty ones too."""
        place, order = np.flatnonzero(samples.given.n_nodes), np.argsort(witness.round(12), kind="stable")
        count = min(EXAMPLES, len(order) // 2)
        rows: list[tuple[Any, ...]] = [("most typical", place[i], None, witness[i]) for i in order[::-1][:count]]
        rows += [("least typical", place[i], None, witness[i]) for i in order[:count]]
        if copy:
            source = self._train if self._train and copy["source"] == "train" else self._reference
            original = np.flatnonzero(source.given.n_nodes)[copy["original"]]
            rows.append((f"copy of {copy['source']}", place[copy["sample"]], original, copy["overlap"]))
        return pd.DataFrame(rows, columns=["kind", "sample", "original", "value"]).astype({"original": "Int64"})

    def _settings(self, runs: dict[str, list[Admitted]], rule: str | None) -> dict[str, Any]:
        def record(admitted: Admitted) -> dict[str, Any]:
            given = admitted.given
            return {"graphs": len(admitted.graphs), "fingerprint": given.fingerprint(), "cleaned": dict(given.cleaned)}

        calibrated = self.calibration.settings
        largest = max(len(self._board.reference), *(sum(len(run.graphs) for run in sets) for sets in runs.values()))
        limits = {  # the most graphs that a step takes, and how many it was offered
            "selection": (calibrated["graphs_perturbed"], calibrated["graphs"]),
            "median distances": (RULER_LIMIT, calibrated["graphs"]),
            "real-against-real band": (BAND_LIMIT, len(self._board.real)),
            "two-sample test": (TEST_LIMIT, largest),
            "classifier": (classifier.MOST, largest),
            "rank stability": (yardsticks.STABILITY_LIMIT, largest),
            "rewiring scale": (yardsticks.REWIRING_LIMIT, len(self._board.reference)),
            "sensitivity": (yardsticks.SENSITIVITY_LIMIT, largest),
        }
        libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "networkx", "scikit-learn")}
        return {
            "protocol": self._protocol,
            "seed": self._seed,
            "descriptors": list(self._board.described),
            "validity": rule,
            "near_copy_threshold": self._novelty[0].index.threshold,
            "reference": record(self._reference),
            "train": record(self._train) if self._train else None,
            "models": {name: [record(run) for run in sets] for name, sets in runs.items()},
            "subsampled": {step: limit for step, (limit, offered) in limits.items() if offered > limit},
            "versions": {"mmdlab": __version__, "python": platform.python_version(), **libraries},
        }


def evaluate(
    reference: Any,
    models: Mapping[str, Any],
    *,
    train: Any = None,
    protocol: str = "calibrated",
    calibration: Calibration | PathLike | None = None,
    descriptors: Descriptors = None,
    labels: bool = True,
    validity: str | Predicate | None = "auto",
    rng: Seed = 0,
) -> Evaluation:
    """Compare models, {name: samples}, with the reference. The options are those of `Evaluator`.

    If the reference has labels and another set has none, all are compared on structure alone, with a warning.
    """
    reference, runs = as_graphs(reference, name="reference"), model_runs(models)
    train = None if train is None else as_graphs(train, name="train")
    views = Views.of(reference, labels=labels)
    given = [*((name, run) for name, sets in runs.items() for run in sets), *([("train", train)] if train else [])]
    for name, graphs in given:
        check_enough(graphs, name, least=2)
    notes = []
    if bare := list(dict.fromkeys(name for name, graphs in given if views.lacks_labels(graphs))):
        notes.append(f"The reference has labels, but not {', '.join(bare)}. All sets are compared on structure alone.")
        warnings.warn(notes[0], InputWarning, stacklevel=2)
    result = Evaluator(
        reference,
        train=train,
        protocol=protocol,
        calibration=calibration,
        descriptors=descriptors,
        labels=labels and not bare,
        validity=validity,
        rng=rng,
    ).evaluate(runs)
    return replace(result, warnings=notes + result.warnings)
