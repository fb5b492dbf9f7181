"""The graphs that the options of `mmdlab evaluate` name: files, a dataset with its rivals, or the example."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from .._utils.errors import InputError, InputWarning
from .._utils.forks import aside, forking
from ..graphs import GraphSet
from ..io.objects.convert import as_graphs
from . import options, paths

REAL = ("reference", "train", "val")
# The usual scores disagree about these two, and what is wrong with the worse one can be seen in a drawing.
EXAMPLE = "community", ("GRAN", "EDP-GNN")
AHEAD_BYTES = 10_000_000  # a file that is refused is read twice, so larger ones wait their turn

Sets = tuple[dict[str, GraphSet], dict[str, list[GraphSet]]]


@contextmanager
def read_ahead(parameters: Mapping[str, Any]) -> Iterator[Callable[[], Sets]]:
    """Yield a function that gives `read_all`. If the files are small, another core reads them in the meantime."""
    own, process = options.given(parameters, options.OWN), os.getpid()

    def read() -> Sets:
        if os.getpid() != process:  # a copy leaves to this process any reading that needs workers
            sys.modules["joblib"] = None  # type: ignore[assignment]
        with warnings.catch_warnings(action="ignore", category=InputWarning):  # the result carries them
            return read_all(own, options.given(parameters, options.READING))

    files = paths.sources(own.get("models"), map(own.get, REAL))
    small = all(file.is_file() for file in files) and sum(file.stat().st_size for file in files) <= AHEAD_BYTES
    with ExitStack() as stack:
        with forking() if small and "reference" in own and threading.active_count() == 1 else nullcontext():
            (result,) = stack.enter_context(aside(read))
        yield result


def read_all(own: Mapping[str, Any], reading: Mapping[str, Any]) -> Sets:
    """The real sets, under the names in `REAL`, and each model's runs."""
    if own.get("published") and "dataset" not in own:
        raise InputError("Published samples belong to a dataset. Name it with --dataset or dataset, such as planar.")
    if not own.keys() & {"models", "dataset", *REAL}:
        from .. import datasets

        train, reference, samples = datasets.example(EXAMPLE[0])
        return {"reference": reference, "train": train}, {name: [samples[name]] for name in EXAMPLE[1]}
    if "models" not in own and not own.get("published"):
        raise InputError("There are no samples. Name at least one model's file, as NAME=FILE or FILE.")
    if "dataset" in own and own.keys() & set(REAL):
        raise InputError("A dataset has its own reference, train and val. Name it or the files, not both.")
    models, real = paths.model_files(own.get("models", [])), [name for name in REAL if name in own]
    apart = options.for_each_set(paths.texts(own.get("read", []), "read"), [*models, *real])
    if own.get("published"):
        _check_rivals(own["dataset"], models)
    real_graphs = _real_graphs(own, reading, apart)
    runs = {
        name: [paths.read(path, name, **{**reading, **apart[name]}) for path in files] for name, files in models.items()
    }
    return real_graphs, runs | (_rivals(own["dataset"], reading) if own.get("published") else {})


def _check_rivals(dataset: str, names: Collection[str]) -> None:
    from ..datasets.published_samples import releases_for

    for release in releases_for(dataset):
        if release.model in names:
            raise InputError(f"{release.model} is the name of a published model. Give yours another, as NAME=FILE.")


def _rivals(dataset: str, reading: Mapping[str, Any]) -> dict[str, list[GraphSet]]:
    from .. import datasets

    return {name: [_cleaned(run, reading) for run in runs] for name, runs in datasets.samples(dataset).items()}


def _cleaned(published: GraphSet, reading: Mapping[str, Any]) -> GraphSet:
    """The other reading options are about the user's own files."""
    cleaning = {name: reading[name] for name in ("drop_isolated", "largest_component") if name in reading}
    return replace(as_graphs(published, **cleaning), origin=published.origin)


def _real_graphs(own: Mapping[str, Any], reading: Mapping[str, Any], apart: Mapping[str, Any]) -> dict[str, GraphSet]:
    if "dataset" in own:
        from .. import datasets

        dataset = datasets.load(own["dataset"])
        splits = {"reference": dataset.test, "train": dataset.train, "val": dataset.val}
        return {name: _cleaned(each, reading) for name, each in splits.items() if each}
    if "reference" not in own:
        raise InputError(
            "There is no reference. Name the file of real test graphs: --reference FILE on the command line, "
            'or reference = "FILE" in a notebook.'
        )
    # Only a model has failed samples.
    reading = {**reading, "missing_graphs": "skip"}
    if reading.get("blank_lines") == "invalid":
        reading["blank_lines"] = "skip"
    return {name: paths.read(own[name], **{**reading, **apart[name]}) for name in REAL if name in own}
