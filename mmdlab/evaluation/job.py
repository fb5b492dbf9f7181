"""The files and options of one `mmdlab evaluate`, turned into arguments for `evaluate` and back into files."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import datasets
from .._utils.errors import InputError
from .._utils.files import write_text
from ..descriptors.record import Function
from ..graphs import GraphSet
from ..graphs.admission import Shared
from ..io import read_graphs
from . import tables
from .results import Evaluation

METHODS = ("graphcl", "infograph", "random")


def _exists(spec: str) -> bool:
    return any(path and Path(path).expanduser().exists() for path in (spec, spec.rpartition(":")[0]))


def _name_and_path(spec: str) -> tuple[str | None, str]:
    """Either part may itself hold an equals sign, so the split is where the rest names a file."""
    splits = [(None, spec), *((spec[:i], spec[i + 1 :]) for i, char in enumerate(spec) if char == "=" and i)]
    return next((split for split in splits if _exists(split[1])), splits[-1])


def model_files(models: Sequence[str] | Mapping[str, Any]) -> dict[str, list[str]]:
    """Each model's files, from "NAME=PATH" or "PATH" items or from a dict. A repeated NAME marks several runs."""
    if isinstance(models, Mapping):
        return {str(name): [paths] if isinstance(paths, str) else list(paths) for name, paths in models.items()}
    specs = [str(spec) for spec in models]
    if len(specs) == 1 and not _exists(_name_and_path(specs[0])[1]) and specs[0].count("=") > 1:
        specs = shlex.split(specs[0])  # papermill -p models "A=a.pkl B=b.pkl"
    parsed = [_name_and_path(spec) for spec in specs]
    short = [name or Path(path).name.split(".")[0] or path for name, path in parsed]
    files: dict[str, list[str]] = {}
    for (name, path), stem in zip(parsed, short, strict=True):
        paths = files.setdefault(name or (stem if short.count(stem) == 1 else path), [])
        if path in paths:
            raise InputError(f"{path} is given twice for one model. Give each run's file once.")
        paths.append(path)
    return files


def load(
    models: Sequence[str] | Mapping[str, Any], reference: str, train: str, **options: Any
) -> tuple[GraphSet, GraphSet | None, dict[str, list[GraphSet]]]:
    """The reference, the training set and each model's runs; the built-in example if nothing is named."""
    if not (models or reference or train):
        trained, test, samples = datasets.example()
        return test, trained, {name: [graphs] for name, graphs in samples.items()}
    if not reference:
        raise InputError("There is no reference. Name the real test graphs with --reference FILE[:SPLIT].")
    if not models:
        raise InputError("There are no samples. Name at least one model's file, as NAME=FILE or FILE.")
    options = {name: value for name, value in options.items() if value is not None and value != ""}
    return (
        read_graphs(reference, **options),
        read_graphs(train, **options) if train else None,
        {name: [read_graphs(path, **options) for path in paths] for name, paths in model_files(models).items()},
    )


def encoders(
    features: Sequence[str], train: GraphSet | None, others: Sequence[GraphSet], *, labels: bool, seed: int
) -> dict[str, Function]:
    """An encoder for each item: the name of a method to train with, or the path of a saved one.

    `others` are the reference and then the samples. A new encoder reads only what it will be given for all sets.
    """
    if not features:
        return {}
    items = {Path(item).stem: item for item in features}
    for item in features:
        if item not in METHODS and not _exists(item):
            raise InputError(f"Unknown features {item!r}. Choose from {', '.join(METHODS)}, or give a saved encoder.")
        if items[Path(item).stem] != item:
            raise InputError(f"The features {item} and {items[Path(item).stem]} share a name. Rename a file.")
    from ..learned import Encoder, fit_encoder

    def fitted(method: str) -> Encoder:
        if train is None:
            raise InputError(f"The {method} encoder learns from the training graphs. Name them with --train.")
        compared = Shared.of(others[0], [("samples", each) for each in (train, *others)], labels=labels)
        shared = GraphSet.join([graphs[:1] for graphs in (train, *others)])
        absent: dict[str, Any] = {
            name: None for name in ("node_features", "edge_features") if getattr(shared, name) is None
        }
        return fit_encoder(replace(compared.apply(train.nonempty()), **absent), method=method, rng=seed)

    return {name: fitted(item) if item in METHODS else Encoder.load(item) for name, item in items.items()}


def save(result: Evaluation, trained: Mapping[str, Any], out: str) -> None:
    result.save(Path(out, "results.json"))
    result.calibration.save(Path(out, "calibration.json"))
    write_text(Path(out, "scores.csv"), tables.csv(result.scores))
    write_text(Path(out, "table.tex"), result.to_latex())
    for name, encoder in trained.items():
        encoder.save(Path(out, f"{name}.safetensors"))
