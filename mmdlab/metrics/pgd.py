"""PolyGraph Discrepancy (Krimmel et al., 2026), with the descriptors and the splits of polygraph-benchmark 1.1.0."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from .. import descriptors
from .._utils.errors import InputError
from .._utils.randomness import Seed, seed_of, subsample
from .._utils.text import listed
from ..descriptors.canonical import sample_in_order
from ..descriptors.limits import check_work
from ..descriptors.random_gin import random_gin
from ..descriptors.scaling import standardiser
from ..graphs import GraphSet, as_graphs
from ..graphs.admission import admit_pair, warned
from ..kernels import stack
from .classifier import distance, divergence
from .context import Findings, Model, Real, once

FOLDS = 4
LEAST = 2 * FOLDS  # graphs a side: half are held out, and each fold of the rest needs one
MOST = 2048  # graphs a side in an evaluation, as in published tables
REAL_DRAWS = 3
DESCRIPTORS = {
    "orbit4": descriptors.orbit,
    "orbit5": lambda graphs: descriptors.orbit(graphs, size=5),
    "clustering": descriptors.clustering,
    "degree": descriptors.degree,
    "spectral": descriptors.spectral,
    "gin": random_gin,
}


class Discrepancy(NamedTuple):
    """What `pgd` found.

    Attributes
    ----------
    score : float
        From 0 (the classifier cannot tell the sets apart) to 1 (it never errs).
    descriptor : str
        The descriptor that did best in cross-validation. `score` is its held-out score, which need not be the largest.
    by_descriptor : dict
        The held-out score of "orbit4", "orbit5", "clustering", "degree", "spectral" and "gin".
    """

    score: float
    descriptor: str
    by_descriptor: dict[str, float]


def validated_and_held_out(x: np.ndarray, y: np.ndarray, classifier: Any, seed: int) -> tuple[float, float]:
    """The mean score over folds of the fitting half, and the score on the other half. x and y are equally long."""
    n, rng = len(x), np.random.default_rng(seed)
    features, real = stack([x, y]), np.arange(2 * n) < n
    fit = np.concatenate([side + rng.choice(n, n // 2, replace=False) for side in (0, n)])
    features = standardiser(features[fit])(features)

    def score(fitted: np.ndarray, held: np.ndarray) -> float:
        return distance(divergence(clone(classifier, safe=False), features, real, fitted, held))

    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed % 2**32).split(fit, real[fit])
    validated = np.mean([score(fit[inner], fit[outer]) for inner, outer in folds])
    return float(validated), score(fit, np.setdiff1d(np.arange(2 * n), fit))


def discrepancy(reference: GraphSet, samples: GraphSet, classifier: Any, seed: int) -> Discrepancy:
    """`pgd` of two sets whose graphs all have nodes."""
    size, rng = min(len(reference), len(samples)), np.random.default_rng((seed, 1))
    reference, samples = subsample(reference, size, rng), subsample(samples, size, rng)
    check_work(reference, "reference")
    check_work(samples, "samples")
    features = {name: (describe(reference), describe(samples)) for name, describe in DESCRIPTORS.items()}
    with warnings.catch_warnings():
        if classifier is None:
            classifier = LogisticRegression()
            # Its 100 iterations are part of the published recipe, and the bound holds wherever the fit stops.
            warnings.simplefilter("ignore", ConvergenceWarning)
        scores = {name: validated_and_held_out(x, y, classifier, seed) for name, (x, y) in features.items()}
    best = max(scores, key=lambda name: scores[name][0])
    return Discrepancy(scores[best][1], best, {name: held_out for name, (_, held_out) in scores.items()})


def classifier_of(option: Any) -> Any:
    """The user's classifier, checked; or None, for the default, where the option is None or a flag."""
    if option is None or isinstance(option, bool):
        return None
    if isinstance(option, type) or not all(hasattr(option, method) for method in ("fit", "predict_proba")):
        raise InputError(
            f"The classifier {option!r:.60} is not an object with `fit` and `predict_proba`. "
            "Give one such as sklearn.ensemble.RandomForestClassifier()."
        )
    return option


def _unseen(reference: GraphSet) -> list[str]:
    lost = [what for what, has in (("directions", reference.directed), ("weights", reference.weighted)) if has]
    return [warned(f"PGD's descriptors ignore {listed(lost)}, so it cannot see a fault in those.")] if lost else []


def pgd(reference: Any, samples: Any, *, classifier: Any = None, rng: Seed = 0) -> Discrepancy:
    """PolyGraph Discrepancy: how well a classifier tells the samples from the reference.

    For each of six descriptors, a classifier c is fitted to half of each set and scored on the other halves by

        √(1 + ½ mean log₂ c(real) + ½ mean log₂(1 − c(sample))),

    which estimates a lower bound on the Jensen-Shannon distance. Cross-validation inside the fitted half picks the
    descriptor whose score counts. **Published values use TabPFN.** The default here is logistic regression, whose
    bound is looser, so its values cannot be compared with them.

    Parameters
    ----------
    reference, samples : graphs in any form that `as_graphs` takes
        At least 8 each, and better 256. The larger set is subsampled to the size of the smaller. Labels, directions
        and weights are not read.
    classifier : object with `fit` and `predict_proba`, optional
        A scikit-learn-style classifier, such as ``TabPFNClassifier()``. It is copied for each fit.
    rng : int or Generator
        Seeds the halves and the folds, which go by position. With 0 they are those of polygraph-benchmark.

    Returns
    -------
    Discrepancy
        With `score`, `descriptor` and `by_descriptor`.

    References
    ----------
    Krimmel et al., 2026; polygraph-benchmark 1.1.0.
    """
    classifier = classifier_of(classifier)
    reference, samples = as_graphs(reference, name="reference"), as_graphs(samples, name="samples")
    sets = admit_pair(reference, samples, least=LEAST, labels=False, attributes=False, weights=False)
    _unseen(reference)
    return discrepancy(*sets, classifier, seed_of(rng))


@once
def _reference(real: Real) -> GraphSet:
    """In the order in which it was given, like the samples, since the published halves go by position."""
    return real.reference.given.nonempty()


def _score(real: Real, samples: GraphSet) -> float:
    if (size := min(len(real.reference.graphs), len(samples))) < LEAST:
        raise InputError(f"It needs {LEAST} graphs a side, and has {size}.")
    samples = subsample(samples, MOST, real.rng("pgd"))
    return discrepancy(_reference(real), samples, classifier_of(real.options["pgd"]), real.seed).score


@once
def _of_real_graphs(real: Real, n: int) -> float:
    """The mean score of a few draws of n training graphs; NaN where there are fewer."""
    if not real.train or len(real.train.graphs) < n:
        return np.nan
    rng = real.rng("pgd of real graphs")
    return float(np.mean([_score(real, sample_in_order(real.train.graphs, n, rng)) for _ in range(REAL_DRAWS)]))


def for_model(real: Real, model: Model) -> Findings:
    if (option := real.options["pgd"]) is False or option is None:
        return Findings()
    m, sizes = len(real.reference.graphs), [len(run.graphs) for run in model.runs]
    used, notes = min(m, round(np.mean(sizes)), MOST), _unseen(real.reference.graphs)
    try:
        scores, of_real = [_score(real, run.given.nonempty()) for run in model.runs], _of_real_graphs(real, used)
    except InputError as error:  # too few graphs, or too dense ones: the other models and metrics still count
        scores, of_real, notes = [np.nan] * len(sizes), np.nan, [f"{model.name} has no PGD. {error}"]
    return Findings(
        {"pgd": np.mean(scores), "pgd_real": of_real},
        runs={"pgd": scores, "pgd_real": [of_real] * len(sizes)},
        notes=notes,
        settings={"pgd": "logistic regression" if option is True else type(option).__name__},
        subsampled={"pgd": (used, max(m, *sizes))},
    )
