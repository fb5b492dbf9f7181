"""The columns of the paper's table, and the cells that they hold."""

from typing import NamedTuple


class Column(NamedTuple):
    """`key` names a column of `Evaluation.runs`. `short` stands for `title` where a table is crowded."""

    key: str
    title: str
    meaning: str
    short: str = ""
    higher: bool = False  # whether a higher value is better
    decimals: int = 4  # more are shown if a model's value would round to zero
    share: bool = False  # shown in per cent

    @property
    def arrow(self) -> str:
        return "↑" if self.higher else "↓"


def _share(key: str, title: str, meaning: str, short: str = "", *, higher: bool = True) -> Column:
    return Column(key, title, meaning, short, higher, decimals=1, share=True)


# In the order in which papers print them.
_KNOWN = (
    Column("mmd2", "MMD²", "the ranking score"),
    Column("degree", "Degree", "neighbours of each node", "Deg."),
    Column("in_degree", "In-degree", "arcs into each node", "In"),
    Column("out_degree", "Out-degree", "arcs out of each node", "Out"),
    Column("clustering", "Clustering", "triangles around nodes", "Clust."),
    Column("orbit", "Orbit", "four-node patterns"),
    Column("spectral", "Spectral", "Laplacian eigenvalues", "Spec."),
    Column("wavelet", "Wavelet", "spectrum around nodes", "Wav."),
    Column("edge_cycles", "Cycles", "shortest cycle at each edge"),
    Column("shape", "Shape", "size, distances and pieces"),
    Column("weighted_spectral", "Weighted spectral", "eigenvalues, with weights", "W. spec."),
    Column("weighted_clustering", "Weighted clustering", "triangles, with weights", "W. clust."),
    Column("weights", "Weights", "edge weights"),
    Column("weighted_degree", "Weighted degree", "weight at each node", "W. deg."),
    Column("labels", "Labels", "labelled neighbourhoods"),
    Column("edge_cycles", "Cycles", "shortest cycle through an edge"),
    Column("shape", "Shape", "global extent"),
    Column("triads", "Triads", "directed three-node patterns"),
    Column("depth", "Depth", "layers below the sources"),
    Column("strength", "Strength", "weight at each node"),
    Column("weight_placement", "Weight placement", "which edges are heavy", "W. place"),
    Column("node_attributes", "Node attributes", "values on nodes", "Node attr."),
    Column("node_attribute_placement", "Node attribute placement", "which nodes have which values", "Node place"),
    Column("edge_attributes", "Edge attributes", "values on edges", "Edge attr."),
    Column("edge_attribute_placement", "Edge attribute placement", "which edges have which values", "Edge place"),
    Column("ratio", "Ratio", "MMD² over the training set's", decimals=2),
    Column("pgd", "PGD", "how well a classifier spots samples", decimals=3),
    Column("js_bound", "JS bound", "how well a classifier spots samples", "JS", decimals=2),
    _share("valid", "Valid", "keep the family's rule"),
    _share("valid_strict", "Valid (strict)", "valid with no charge added", "Strict"),
    _share("valid_without_correction", "Valid w/o corr.", "valences hold unrepaired", "W/o corr."),
    _share("unique", "Unique", "distinct, of all samples", "Uniq."),
    _share("unique_of_valid", "Unique (of valid)", "distinct, of the valid", "Uniq."),
    _share("novel", "Novel", "not in the training set"),
    _share("novel_of_unique", "Novel (of distinct)", "not in the training set", "Novel"),
    _share("vun", "V.U.N.", "valid, unique and novel"),
    _share("near_copies", "Near copies", "nearly a real graph", "Copies", higher=False),
    Column("fcd", "FCD", "Fréchet ChemNet distance", decimals=3),
    Column("nspdk", "NSPDK", "MMD² of labelled substructures"),
    Column("snn", "SNN", "likeness to the nearest real one", higher=True, decimals=3),
    Column("frag", "Frag", "likeness of fragments", higher=True, decimals=3),
    Column("scaf", "Scaf", "likeness of scaffolds", higher=True, decimals=3),
    Column("intdiv", "IntDiv", "variety among samples", higher=True, decimals=3),
    Column("intdiv2", "IntDiv2", "variety among samples", higher=True, decimals=3),
    Column("logp", "logP", "distance in lipophilicity", decimals=3),
    Column("weight", "Weight", "distance in molecular weight", decimals=2),
    Column("qed", "QED", "distance in drug-likeness"),
    Column("kl", "KL score", "likeness of ten properties", "KL", higher=True, decimals=3),
)
COLUMNS = {column.key: column for column in _KNOWN}
MOLECULE_DEFAULTS = ("valid", "unique_of_valid", "novel_of_unique", "fcd", "nspdk", "scaf")


def column(key: str) -> Column:
    """A name that is not listed is a descriptor's, such as a user's own."""
    return COLUMNS.get(key) or Column(key, key, "MMD² of this descriptor")


class Cell(NamedTuple):
    """One entry as it is printed. An empty `value` is a dash."""

    value: str = ""
    spread: str = ""
    bold: bool = False
    marks: str = ""


class Group(NamedTuple):
    """One dataset's part of a table: for each column, a cell for every row of the whole table."""

    dataset: str
    cells: dict[Column, list[Cell]]


class Row(NamedTuple):
    name: str
    real: bool = False  # whether it holds real graphs, and not a model
    bold: bool = False
