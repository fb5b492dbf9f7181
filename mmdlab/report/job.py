"""One `mmdlab evaluate`: from files and options, through `evaluate`, to files."""

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import datasets
from .._utils.errors import InputError, InputWarning, check_count
from .._utils.files import check_writable, write_text
from ..evaluation import tables
from ..evaluation.evaluating import evaluate
from ..evaluation.results import Evaluation
from ..graphs import GraphSet, as_graphs
from ..graphs.admission import Shared
from . import options, paths
from .outcome import Outcome

REPORTS = ("report.html", "report.ipynb")
# The usual scores disagree about these two, and what is wrong with the worse one can be seen in a drawing.
EXAMPLE = "community", ("GRAN", "EDP-GNN")


def evaluate_files(parameters: Mapping[str, Any]) -> Outcome:
    """Do what `mmdlab evaluate` does, short of writing the report.

    Parameters
    ----------
    parameters : dict
        The command's options by name, with underscores for hyphens, and its files under "models". One that is
        missing or empty keeps its default, and other names are ignored, so a notebook can pass `globals()`. With no
        files, it runs the built-in example. If "out" names a folder, the results are stored there.

    Returns
    -------
    Outcome
    """
    return Outcome._of(*compute(dict(parameters)))


def compute(parameters: dict[str, Any]) -> tuple[Evaluation, GraphSet, GraphSet | None, dict[str, list[GraphSet]]]:
    """The stored result, and the reference, the training set and each model's runs that it is about."""
    own, comparing, reading = (
        options.given(parameters, group) for group in (options.OWN, options.COMPARING, options.READING)
    )
    seed, validity = own.get("seed", 0), own.get("validity", "auto")
    check_count("seed", seed, least=0)
    if isinstance(validity, str) and ":" in validity:
        validity = paths.function(validity)
    functions = _functions(own.get("descriptor", []))
    if out := parameters.get("out"):
        check_writable(out)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # the result carries them, and they are shown with it
        reference, train, runs = _graphs(own, reading)
        others = [reference, *(run for sets in runs.values() for run in sets)]
        features = paths.texts(own.get("features", []), "features")
        encoders = _encoders(features, train, others, labels=comparing.get("labels", True), seed=seed)
        if shared := functions.keys() & encoders.keys():
            raise InputError(f"A descriptor and an encoder are both named {shared.pop()}. Rename one.")
        added = functions | encoders
        result = evaluate(reference, runs, train=train, descriptors=added, validity=validity, rng=seed, **comparing)
    if out:
        store(result, encoders, Path(out).expanduser())
    return result, reference, train, runs


def _graphs(
    own: Mapping[str, Any], reading: Mapping[str, Any]
) -> tuple[GraphSet, GraphSet | None, dict[str, list[GraphSet]]]:
    if not own.keys() & {"models", "reference", "train", "dataset"}:
        train, reference, samples = datasets.example(EXAMPLE[0])
        return reference, train, {name: [samples[name]] for name in EXAMPLE[1]}
    if "models" not in own:
        raise InputError("There are no samples. Name at least one model's file, as NAME=FILE or FILE.")
    return *_real_graphs(own, reading), paths.read_models(own["models"], **reading)


def _real_graphs(own: Mapping[str, Any], reading: Mapping[str, Any]) -> tuple[GraphSet, GraphSet | None]:
    """The reference and the training set."""
    if "dataset" in own:
        if own.keys() & {"reference", "train"}:
            raise InputError("A dataset has its own reference and training set. Name it or the files, not both.")
        dataset = datasets.load(own["dataset"])
        # The other options are about the samples' files.
        cleaning = {name: reading[name] for name in ("drop_isolated", "largest_component") if name in reading}
        return as_graphs(dataset.test, **cleaning), as_graphs(dataset.train, **cleaning)
    if "reference" not in own:
        raise InputError(
            "There is no reference. Name the file of real test graphs: --reference FILE on the command line, "
            'or reference = "FILE" in a notebook.'
        )
    return paths.read(own["reference"], **reading), paths.read(own["train"], **reading) if "train" in own else None


def _functions(specs: str | Sequence[str]) -> dict[str, Any]:
    specs = list(dict.fromkeys(paths.texts(specs, "descriptor")))
    names = [spec.rpartition(":")[2] for spec in specs]
    return {
        name if names.count(name) == 1 else spec: paths.function(spec) for name, spec in zip(names, specs, strict=True)
    }


def _encoders(
    features: Sequence[str], train: GraphSet | None, others: Sequence[GraphSet], *, labels: bool, seed: int
) -> dict[str, Any]:
    """An encoder for each item: the name of a method to train with, or the path of a saved one."""
    if not features:
        return {}
    from ..learned import Encoder, fit_encoder
    from ..learned.training import METHODS

    items = {Path(item).stem: item for item in features}
    for item in features:
        if item not in METHODS and not paths.exists(item):
            raise InputError(f"Unknown features {item!r}. Choose from {', '.join(METHODS)}, or give a saved encoder.")
        if items[Path(item).stem] != item:
            raise InputError(f"The features {item} and {items[Path(item).stem]} share a name. Rename a file.")

    def fitted(method: str) -> Encoder:
        if train is None:
            raise InputError(f"The {method} encoder learns from the training graphs. Name them with --train or train.")
        # An encoder may read only what it will be given of every set.
        shared = Shared.of(others[0], [("samples", each) for each in (train, *others)], labels=labels)
        joined = GraphSet.join([shared.apply(each) for each in (train, *(graphs[:1] for graphs in others))])
        return fit_encoder(joined[: len(train)], method=method, rng=seed)

    return {name: fitted(item) if item in METHODS else Encoder.load(item) for name, item in items.items()}


def store(result: Evaluation, encoders: Mapping[str, Any], out: Path) -> None:
    """Put a run's files in place of the last run's.

    No system call replaces several files. So the new ones are written aside, and every old one goes, its report too,
    before the first new one comes: wherever this is interrupted, the folder holds files of one run alone.
    """
    with tempfile.TemporaryDirectory(dir=out, prefix=".mmdlab-") as scratch:
        result.save(Path(scratch, "results.json"))
        if result.calibration is None:  # one real network
            write_text(Path(scratch, "scores.csv"), tables.csv(result.statistics))
        else:
            result.calibration.save(Path(scratch, "calibration.json"))
            write_text(Path(scratch, "scores.csv"), tables.csv(result.scores))
        write_text(Path(scratch, "table.tex"), result.to_latex())
        for name, encoder in encoders.items():
            encoder.save(Path(scratch, f"{name}.safetensors"))
        names = sorted(path.name for path in Path(scratch).iterdir())
        try:
            for name in [*REPORTS, "calibration.json", *names]:
                (out / name).unlink(missing_ok=True)
            for name in names:
                Path(scratch, name).replace(out / name)
        except OSError as error:
            raise InputError(f"Cannot write {out / name}: {error.strerror}. Choose another folder.") from error
