"""The options of `mmdlab evaluate`, which are also the parameters of evaluate.ipynb.

A new one is a line in one of these lists. Only an option that was given is passed on, so its default is the library's.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import click

from .._utils.errors import InputError, check_choice


def _option(flag: str, description: str, **details: Any) -> click.Option:
    return click.Option([flag], help=description, default=None, **details)


def _condition(text: str) -> str | bool:
    return False if text.lower() in ("none", "false") else text


# The job itself acts on these.
OWN = [
    click.Argument(["models"], nargs=-1, metavar="[[NAME=]FILE]..."),
    _option("--reference", "The real test graphs.", metavar="FILE[:SPLIT]"),
    _option("--train", "The training graphs: they set the kernels, baseline and novelty.", metavar="FILE[:SPLIT]"),
    _option("--val", "The validation graphs, of which copies count as copies too.", metavar="FILE[:SPLIT]"),
    _option("--dataset", "A published dataset, such as planar, in place of those three.", metavar="NAME"),
    _option("--published", "Add the samples that published models released for that dataset.", is_flag=True),
    _option("--features", "Add graphcl, infograph, random or a saved encoder.", metavar="NAME", multiple=True),
    _option("--device", "Where torch trains those features, such as cuda; cpu by default.", metavar="NAME"),
    _option("--descriptor", "Add a function from a set of graphs to rows.", metavar="MODULE:FUNCTION", multiple=True),
    _option(
        "--validity",
        "auto (the default), none, a rule such as planar, tree or sbm, or MODULE:FUNCTION on one graph.",
        metavar="RULE",
    ),
    _option(
        "--read",
        "A reading option for one model, or for reference, train or val, such as Ours:threshold=0.5.",
        metavar="NAME:OPTION=VALUE",
        multiple=True,
    ),
    _option("--seed", "Seeds every random step; 0 by default.", type=int),
]

# These go to `evaluate` by name.
COMPARING = [
    _option(
        "--protocol", "Add a published protocol's scores, such as spectre or gran.", type=str.lower, metavar="NAME"
    ),
    _option("--ratio", "The Ratio's convention: defog (the default) or bergmeister.", metavar="NAME"),
    _option("--pgd", "Add PolyGraph Discrepancy, by logistic regression.", is_flag=True),
    _option("--calibration", "Reuse a saved calibration.json.", metavar="FILE"),
    _option("--labels/--no-labels", "Whether node and edge labels count; by default they do."),
    _option("--attributes/--no-attributes", "Whether continuous attributes count; by default they do."),
    _option("--molecule-metrics", "Compute only these, such as fcd,nspdk, or none.", metavar="LIST"),
]

# These go to `read_graphs` by name. `mmdlab inspect` takes them too.
READING = [
    _option("--directed", "Keep the direction of arcs.", is_flag=True),
    _option("--weighted/--no-weighted", "Whether the weights of edges count; by default they do where they vary."),
    _option("--symmetrize", "Read one-way arcs as edges.", is_flag=True),
    _option("--threshold", "Only matrix entries and weights above this are edges.", type=float),
    _option("--drop-isolated/--no-drop-isolated", "Drop nodes with no edge as padding, or confirm that they are real."),
    _option("--largest-component", "Keep each graph's largest component.", is_flag=True),
    _option("--node-label", "The attribute that holds node labels.", metavar="NAME"),
    _option("--edge-label", "The attribute that holds edge labels.", metavar="NAME"),
    _option(
        "--condition",
        "The attribute or column of classes or targets: y by default, or none.",
        type=_condition,
        metavar="NAME",
    ),
    _option("--no-edge", "The edge type that means no edge, such as 0, or none if every type is one.", metavar="TYPE"),
    _option("--missing-graphs", "What graphs are whose numbers a table skips.", type=click.Choice(["skip", "invalid"])),
    _option("--atoms", "Decode tensors as molecules: elements such as C,N,O,F, or qm9, zinc250k, ...", metavar="LIST"),
    _option("--bonds", "How the tensors write bonds: digress, gdss or ogb.", type=str.lower, metavar="NAME"),
    _option("--stereo/--no-stereo", "Whether stereoisomers are different molecules; by default they are."),
    _option(
        "--blank-lines",
        "Whether blank lines mean nothing, are failed SMILES, or part lists of edges.",
        type=click.Choice(["skip", "invalid", "split"]),
    ),
    _option("--max-nodes", "Raise the limit on nodes in one graph.", type=int),
    _option("--max-edges", "Raise the limit on edges in one file.", type=int),
    _option("--max-bytes", "Raise the limit on a file's decompressed size.", type=int),
]

EVERY = [*OWN, *COMPARING, *READING]


def given(values: Mapping[str, Any], options: list[Any]) -> dict[str, Any]:
    """Those of `values` that one of `options` names, less the ones that were left empty."""
    found = {option.name: values.get(option.name) for option in options}
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in found.items()
        if not (value is None or (isinstance(value, str | list | tuple | dict) and not value))
    }


def for_each_set(specs: Iterable[str], names: Collection[str]) -> dict[str, dict[str, Any]]:
    """The reading options that `--read` gives to each of these sets. A switch needs no value."""
    known = {str(option.name): option for option in READING}
    found: dict[str, dict[str, Any]] = {name: {} for name in names}
    for spec in specs:
        if not (parts := re.fullmatch(r"(.+):(?:--)?([\w-]+)(?:=(.*))?", spec)):
            raise InputError(f"Cannot follow --read {spec}. Write NAME:OPTION=VALUE, such as Ours:threshold=0.5.")
        name, key, text = parts[1], parts[2].replace("-", "_"), parts[3]
        check_choice("set in --read", name, found)
        check_choice("option in --read", key, known)
        if [*names].count(name) > 1:
            raise InputError(f"In --read {spec}, {name} is both a model and a real set. Rename the model.")
        if not (text or known[key].is_flag):
            raise InputError(f"--read {spec} needs a value. Write {name}:{key}=VALUE.")
        try:
            found[name][key] = known[key].type.convert(text or "true", known[key], None)
        except click.BadParameter as error:
            raise InputError(f"Cannot follow --read {spec}: {error.message}") from error
    return found


def with_flags(message: str) -> str:
    """The library's remedies are spelled for Python. This puts the command line's spelling after each."""
    known = {str(option.name): option for option in (*COMPARING, *READING)}

    def spelled(found: re.Match[str]) -> str:
        option, value = known[found[1]], found[2].strip("'\"")
        if not option.is_flag:
            return f"{found[0]} ({option.opts[0]} {value})"
        flags = option.opts if value == "True" else option.secondary_opts
        return f"{found[0]} ({flags[0]})" if flags else found[0]

    value = r"""True|False|-?\d+(?:\.\d+)?|"[^"\s]+"|'[^'\s]+'"""
    return re.sub(rf"(?<= )({'|'.join(known)})=({value})(?=[.,;]?(?: |$))", spelled, message)
