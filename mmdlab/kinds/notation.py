"""What the rest of the package asks of a kind whose graphs can be written as text, as molecules can as SMILES."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from .._utils.errors import InputError
from .record import nothing


def _missing(*_: Any, **__: Any) -> NoReturn:
    raise InputError("This needs the kind molecules, which this copy of mmdlab lacks. Install it again.")


class Notation(NamedTuple):
    """It is asked only about text, tables, labels, node columns and its own options. Plain graphs have none of them."""

    # Finding samples
    read_smiles: Callable[..., Any] = lambda *_, certain: _missing() if certain else None  # (text, options) -> sets
    read_sdf: Callable[..., Any] = _missing  # (text, options) -> one set
    is_title: Callable[[str], Any] = nothing  # whether a column of this title holds samples
    are_samples: Callable[[list[str]], Any] = nothing  # whether these cells are samples, and no mere names
    find: Callable[[Any], dict[str, Any]] = nothing  # (list, or list of batches) -> sets by split
    in_table: Callable[..., dict[str, Any]] = nothing  # (columns of text by title) -> those that hold samples
    # Turning them into graphs
    read: Callable[..., Any] = _missing  # (`Written`, options, 0) -> `Arcs`
    decoder: Callable[[Any], tuple[str, ...]] = _missing  # the option `atoms` as a label for each node type
    from_tensors: Callable[..., Any] = _missing  # (x, e, options, graph's number) -> whole-number types
    with_charges: Callable[..., Any] = _missing  # (node types, charges, options) -> labels
    from_columns: Callable[..., dict[str, Any]] = nothing  # PyG's columns -> labels and texts, if they code any
    trimmed: Callable[..., dict[str, Any]] = _missing  # (graphs, what is kept of them) -> the texts of that
    finished: Callable[..., Any] = _missing  # (graphs, options) -> graphs with the kind's options applied
    written: Callable[..., list[str | None]] = _missing  # (labelled graphs) -> their texts
    # Comparing and showing them
    recognises: Callable[..., Any] = nothing  # (reference) -> whether labelled graphs are to be decoded
    decoded: Callable[..., Any] = _missing  # (graphs, name) -> graphs with texts
    comparable: Callable[..., Any] = _missing  # (graphs, name, `Shared`) -> graphs as descriptors see them
    known: Callable[..., Any] = _missing  # (train, samples, some of their texts) -> which are in train
    validity: str = ""  # what completes "A sample is valid if it ...", where the notation alone decides that
    chosen_metrics: Callable[..., list[str]] = _missing  # the option `molecule_metrics`, checked
    draw: Callable[..., Any] = nothing  # (networkx graph, axes, colour) -> whether it drew it
