"""Tables: what their titles mean, how columns group their rows into sets, and the graphs in a table of edges."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from ..._utils.errors import InputError
from ..._utils.text import quoted
from ...graphs import GraphSet, pointers
from ...kinds.registry import notation
from .arcs import BULK, Options
from .attributes import LABEL_NAMES, VECTOR_NAMES, note_ignored, weight_name
from .records import EdgeList
from .written import Listed, Written, is_missing

# What a column, or an entry of a dict, holds. Its title is matched in lower case, with letters and digits alone.
ROLES = {
    "graph": r"(graph|g|sample|network)(id|idx|index|name|no|num|number)?",
    "source": r"((source|src|from)(node)?(id)?|u|node[1aiu])s?",
    "target": r"((target|tgt|dst|dest|destination|to)(node)?(id)?|v|node[2bjv])s?",
    "row": r"|(unnamed|level|column)\d+|index|(edge)?id|key",
    "group": r"(random|rng|sampling|train(ing)?|global)?(split|(sub|data)?set|fold|model|method|algorithm|generator"
    r"|run|seed|epoch|step|checkpoint|ckpt|temperature)(name|idx?|no|num|number)?",
    "edge_index": r"edgeind(ex|ices)",
    "edge_weight": r"(edge)?weights?",
    "num_nodes": r"(n|nb|num|number)(of)?(nodes?|atoms|vertices)|(nodes?|graph)?(count|num|size|length|len)s?|ns?",
    "mask": r".*(mask|flag)s?",
    "x": r"xs?|xn|(node|atom)(type|label|feature|feat|attr)s?",
}
NAMING = ("graph", "source", "target")


def plain(title: object) -> str:
    return re.sub(r"[\W_]", "", str(title).lower())


@lru_cache(2**12)
def role(title: object) -> str:
    return next((name for name, known in ROLES.items() if re.fullmatch(known, plain(title))), "")


def names_edges(titles: Iterable[object]) -> bool:
    return {"source", "target"} <= set(map(role, titles))


def as_cells(column: Iterable[Any]) -> list[str]:
    return ["" if is_missing(cell) else str(cell) for cell in column]


def by_group(samples: Any, others: dict[str, Any], options: Options) -> dict[str, Any]:
    """The set "" with its conditions; or a set for each value of a column such as seed, and all to pool them."""
    columns = {plain(title): column for title, column in others.items()}
    conditions = columns.get(plain(options.condition_name)) if options.condition_name else None
    groups = {title: as_cells(cells) for title, cells in columns.items() if role(title) == "group"}
    # A column with another value in every row numbers the samples.
    keys = [cells for title, cells in groups.items() if title == "split" or 1 < len({*cells} - {""}) < len(cells)]
    rows = defaultdict(list)
    for i, key in enumerate(zip(*(cells for cells in keys if len(cells) == len(samples)), strict=True)):
        rows["/".join(cell or "unnamed" for cell in key)].append(i)
    if isinstance(samples, GraphSet) or not (rows or conditions is not None):
        return {"": samples}
    kind = Written if isinstance(samples, Written) else Listed
    parts = {
        name: kind([samples[i] for i in at], None if conditions is None else [conditions[i] for i in at])
        for name, at in rows.items()
    }
    return parts if len(parts) == 1 else parts | {"all" if parts else "": kind(samples, conditions)} | parts


def in_columns(sets: dict[str, Any], columns: dict[str, Any], options: Options) -> dict[str, Any]:
    """The splits of a table whose `sets` are some of its columns. A lone one's title is no part of their names."""
    others = {title: column for title, column in columns.items() if title not in sets}
    return {
        "/".join(filter(None, (group, title * (len(sets) > 1)))): part
        for title, samples in sets.items()
        for group, part in by_group(samples, others, options).items()
    }


def distinct_titles(titles: Sequence[str]) -> list[str]:
    """A column is called by its place where its title is missing or comes twice."""
    return [title if title and titles.count(title) == 1 else f"column{i}" for i, title in enumerate(titles, 1)]


@lru_cache(2**16)
def value_of(cell: str) -> int | float | str:
    """A spreadsheet may write the same node as 7 or 7.0."""
    if re.fullmatch(r"[-+]?\d{1,30}(\.0*)?", cell):
        return int(cell.partition(".")[0])
    if re.fullmatch(r"\d\.\d{18}e\+0\d", cell) and float(cell).is_integer():  # as numpy.savetxt writes
        return int(float(cell))
    return float(cell) if re.fullmatch(r"[-+]?\d*\.\d+([eE][-+]?\d+)?|\d+[eE]-\d+", cell) else cell


@lru_cache(2**16)
def number_of(cell: str) -> float:
    """NaN stands for what is no number."""
    try:
        return float({"true": "1", "false": "0"}.get(cell.lower(), cell).replace(",", "."))
    except ValueError:
        return np.nan


def check_names(names: list[Any], numbers: Any, options: Options) -> None:
    """Text among numbers is a total, a unit or a missing value, and a fraction names nothing."""
    odd = [i for i, name in enumerate(names) if not isinstance(name, int) and name != ""]
    numbered = 2 * len(odd) <= len(names) - names.count("")
    for i in odd:
        if numbered or isinstance(names[i], float):
            problem = f"has {names[i]!r:.40} where a whole number is expected. Correct or remove the line."
            raise options.line_error(numbers[i], problem)


def _paragraphs(numbers: Sequence[int]) -> list[int]:
    """For each of the lines with these numbers, how many gaps lie above it. A double-spaced file has none."""
    steps = np.diff(numbers)
    return pointers(steps > steps.min(initial=2))[: len(numbers)].tolist()


def graphs_by_blank_lines(numbers: Sequence[int], options: Options) -> list[int]:
    """The graph of each edge, where only blank lines, comments or headers could tell."""
    graphs, rule = _paragraphs(numbers), options.take("blank_lines")
    if any(graphs) and rule not in ("skip", "split"):
        raise InputError(
            f"{options.name} has blank lines or remarks between its edges, as above line {numbers[graphs.index(1)]}. "
            'Set blank_lines="split" if they part one graph from the next, or "skip" if it is one graph.'
        )
    return graphs if rule == "split" else [0] * len(graphs)


def read_table(titles: list[str], columns: list[Any], numbers: Sequence[int], options: Options) -> dict[str, Any]:
    """The graphs by split, from columns of text and their lines' numbers. The one split of most tables is ""."""
    roles = list(map(role, titles))
    if twice := [name for name in NAMING if roles.count(name) > 1]:
        raise InputError(f"{options.name} has several columns for the {twice[0]}. Keep one.")
    named = dict(zip(roles, columns, strict=True))
    ids, u, v = (list(map(value_of, named.get(name, ["0"] * len(numbers)))) for name in NAMING)
    pairs = u and isinstance(u[0], str) and ("graph" not in roles or len(set(ids)) == len(u))
    if pairs and notation().are_samples(named["source"]):
        raise InputError(
            f"{options.name} has SMILES under the titles of an edge's ends. Call the column of samples smiles, "
            "or add a column graph if they are the names of nodes."
        )
    for names in (ids, u, v):
        if "" in names and names is not v:
            raise options.line_error(numbers[names.index("")], "has no graph or no source. Fill it in, or remove it.")
        check_names(names, numbers, options)
    others = {title: x for title, x in zip(distinct_titles(titles), columns, strict=True) if role(title) not in NAMING}
    goal = _take(others, options.condition_name) or [""] * len(u)
    attributes = _attributes(others, options)
    if "graph" not in roles:
        varying = [options.condition_name] * (len({*goal} - {""}) > 1)
        if unknown := [title for title in others if role(title) != "row"] + varying:
            remedy = "Name that column graph, or remove those columns if the table is one graph."
            raise InputError(f"{options.name} has no graph column, and one of {unknown} may be it. {remedy}")
        ids = list(graphs_by_blank_lines(numbers, options))
    keys = zip(zip(_splits(others, ids, u, v, options), ids, strict=True), _paragraphs(numbers), strict=True)
    note_ignored("edge", [title for title in others if role(title) != "row"], options)
    splits: dict[str, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
    blocks: dict[Any, int] = {}  # in which run of rows each arc was first seen
    for block, ((key, _), run) in enumerate(groupby(range(len(ids)), list(keys).__getitem__)):
        for i in run:
            splits[key[0]][key[1]].append(i)
            if v[i] != "" and blocks.setdefault((key, u[i], v[i]), block) != block:
                problem = "repeats an edge from an earlier block of rows with that graph name. Add a column split if"
                raise options.line_error(numbers[i], f"{problem} they are different graphs, or sort the rows by graph.")

    def graph(rows: list[int]) -> EdgeList:
        edges = [(u[i], v[i], {key: x[i] for key, x in attributes.items() if x[i] != ""}) for i in rows if v[i] != ""]
        whole = {options.condition_name: list({goal[i] for i in rows} - {""})}
        return EdgeList(edges, [u[i] for i in rows if v[i] == ""], whole)

    # Where no name comes twice, the splits were drawn from one numbering.
    shared = set(ids) if sum(map(len, splits.values())) == len(set(ids)) else set()
    sets = {name: _with_failed(graphs, shared, options) for name, graphs in splits.items()}
    return {name: [rows and graph(rows) for rows in graphs] for name, graphs in sets.items()} or {"": []}


def _with_failed(graphs: dict[Any, Any], others: set[Any], options: Options) -> list[Any]:
    """A graph with no edge has no row, so only a gap in the graphs' numbers shows it."""

    def number(name: Any) -> int:
        return int(found[1]) if (found := re.fullmatch(r"\D*(\d{1,9})", str(name))) else -1

    own = list(map(number, graphs))
    gaps = options.missing(own, set(map(number, others))) if min(own) >= 0 else []
    return [graphs.get(name) for name in (sorted([*graphs, *gaps], key=number) if gaps else graphs)]


def _names_sets(title: str) -> bool:
    """A step or a temperature may also describe an edge."""
    return role(title) == "group" and not re.search("step|temperature", plain(title))


def _take(columns: dict[str, Any], name: str | None) -> Any:
    """Take out the column of this name, in any spelling."""
    return next((columns.pop(title) for title in list(columns) if name and plain(title) == plain(name)), None)


def _attributes(others: dict[str, Any], options: Options) -> dict[str, list[Any]]:
    """Take the columns that describe edges out of `others`."""
    names = [options.edge_label] if options.edge_label else (*LABEL_NAMES["edge"], *VECTOR_NAMES["edge"])
    attributes = {name: list(map(value_of, cells)) for name in names if (cells := _take(others, name))}
    first = {title: number_of(next(filter(None, cells), "")) for title, cells in others.items()}
    numeric = {title: x for title, x in first.items() if x == x and role(title) != "row" and not _names_sets(title)}
    weight = next((title for title in others if role(title) == "edge_weight"), None) or weight_name(numeric, options)
    if cells := _take(others, weight):
        commas = [cell for cell in cells if "," in cell]
        if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell) for cell in commas):
            raise InputError(f"{options.name} has the ambiguous weight {commas[0]}. Write weights without commas.")
        attributes["weight"] = list(map(number_of, cells))
    return attributes


def _splits(others: dict[str, Any], ids: list[Any], u: list[Any], v: list[Any], options: Options) -> list[str]:
    """Each row's split, by the columns that tell apart graphs of one name. They are taken out of `others`."""

    def distinct(*columns: Sequence[Any]) -> int:
        return len(set(zip(*columns, strict=True)))

    chosen: dict[str, list[str]] = {}
    for title, cells in sorted(others.items(), key=lambda item: (not _names_sets(item[0]), len(set(item[1])))):
        known = [ids, *chosen.values()]
        names, graphs = distinct(*known), distinct(cells, *known)
        # Under another title it may describe edges, unless each name has a block under each value, or edges repeat.
        apart = _names_sets(title)
        if not apart and names < graphs <= len(u) / 2:
            in_blocks = graphs == len(list(groupby(zip(cells, *known, strict=True)))) == names * distinct(cells)
            apart = in_blocks or distinct(cells, *known, u, v) - distinct(*known, u, v) > BULK * len(u)
        if plain(title) == "split" or (apart and names < graphs):
            chosen[title] = cells
    chosen = {title: others.pop(title) for title in list(others) if title in chosen}
    if guessed := [title for title in chosen if plain(title) != "split"]:
        options.note(
            f"graphs of the same name are told apart by {quoted(guessed)}, so its values are splits. "
            "Name the column split to confirm that, or set edge_label to it if it holds the types of edges."
        )
    return ["/".join(cell or "unnamed" for cell in key) for key in zip(*chosen.values(), strict=True)] or [""] * len(u)
