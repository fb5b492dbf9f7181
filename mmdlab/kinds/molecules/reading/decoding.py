"""Graphs of atom types and bond types as molecules.

However a molecule comes, it leaves here as the same graph: heavy atoms labelled as "C" or "N+", and bonds labelled
1, 2, 3, or 4 for aromatic. docs/molecules.md has the rules.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from ...._utils.errors import InputError
from ....graphs import GraphSet, Labels
from ....io.objects.arcs import Options
from ..chemistry import elements, sketches
from ..chemistry.libraries import has_rdkit, require_rdkit
from .objects import labels_of


def as_molecules(graphs: GraphSet, options: Options, *, packed: bool) -> GraphSet:
    """Apply the options for molecules. `packed` says that the set was made just now, and not given as a `GraphSet`."""
    if graphs.decoded is None or graphs.smiles is None:
        claims = graphs.smiles if packed else None  # from the graphs' attribute "smiles"
        graphs = graphs if claims is None else replace(graphs, smiles=None)
        if options.atoms is not None:
            graphs = decoded(_named(graphs, options), options.name, claims)
        elif claims is not None and (can_decode(graphs) or graphs.failed.all()):
            graphs = decoded(graphs, options.name, claims)
    elif packed:
        graphs = _without_hydrogens(graphs)
    if (packed or options.atoms) and (count := heaps(graphs).sum()):
        options.note(f"{count:,} of its valid molecules are heaps of atoms, most of which have no bond.")
    if options.stereo:
        return graphs
    if graphs.smiles is None:
        options.note("stereo has no effect here, since these graphs are not molecules.")
        return graphs
    return _without_stereo(graphs)


def heaps(graphs: GraphSet) -> np.ndarray:
    """Which valid molecules are mostly uncharged atoms with no bond, which every rule of validity lets pass."""
    if graphs.smiles is None or graphs.node_labels is None:
        return np.zeros(len(graphs), bool)
    neutral = np.array([name in elements.NUMBERS for name in graphs.node_labels.names], bool)
    lone = np.flatnonzero(graphs.isolated)
    lone = lone[neutral[graphs.node_labels.codes[lone]]]
    counts = np.diff(np.searchsorted(lone, graphs.offsets))
    return (counts > np.maximum(graphs.n_nodes / 2, 1)) & graphs.smiles.astype(bool)


def can_decode(graphs: GraphSet) -> bool:
    """Whether the labels are elements and bond types already, and RDKit is there to make molecules of them."""
    if graphs.directed or not graphs.node_labels or not sketches.are_elements(graphs.node_labels.counts()):
        return False
    bonds = graphs.edge_labels
    return (not len(graphs.indices) if bonds is None else sketches.are_bonds(bonds.counts())) and has_rdkit()


def _named(graphs: GraphSet, options: Options) -> GraphSet:
    """Elements in the place of atom types, and DiGress's numbers for the bond types."""
    if graphs.directed or graphs.weighted:
        raise InputError(f"{options.name} is read as directed or weighted, which molecules are not. Leave that out.")
    if graphs.node_labels is None and graphs.offsets[-1]:
        raise InputError(
            f"{options.name} has no atom types for atoms to decode. Give (X, E), or name them with node_label."
        )
    nodes, edges = graphs.node_labels or Labels.of([]), graphs.edge_labels
    if not sketches.are_elements(nodes.counts()):
        decoder = {str(number): label for number, label in enumerate(options.atoms)}
        if unknown := [name for name in nodes.counts() if name not in decoder]:
            raise InputError(
                f"{options.name} has the atom type {unknown[0]!r:.40}, and atoms lists the types 0 to "
                f"{len(decoder) - 1}. Give the atoms that the model was trained with."
            )
        nodes = Labels.of(decoder.get(name, name) for name in nodes.names)[nodes.codes]
    if edges is None:  # a matrix of single bonds is a matrix of 0 and 1
        edges = Labels.of(np.ones(len(graphs.indices), int))
    elif "bonds" not in options.taken and options.bonds != "digress":  # lists of edges have no class for no bond
        if options.bonds == "gdss" and "3" in edges.counts():
            raise InputError(
                f'{options.name} has edges of type 3, which is no bond in GDSS. If they are aromatic, set bonds="ogb".'
            )
        orders = {"0": "1", "1": "2", "2": "3", "3": "4", "4": "other"}
        edges = Labels.of(orders.get(name, name) for name in edges.names)[edges.codes]
    return replace(graphs, node_labels=nodes, edge_labels=edges)


def decoded(graphs: GraphSet, name: str, claims: np.ndarray | None = None) -> GraphSet:
    """Graphs labelled with elements and bond types, as molecules. One that is not valid keeps its atoms and bonds.

    A graph cannot show stereochemistry, or which aromatic nitrogen has a hydrogen. Its SMILES in `claims` can, and
    is believed if the graph is that molecule's.
    """
    drawn = np.array(sketches.write(graphs, name), object)
    from ..chemistry import valence

    smiles, tables = valence.decode(drawn.tolist(), name)
    for i, claim in enumerate([] if claims is None else claims):
        if confirmed := claim and valence.confirmed(claim, drawn[i]):
            smiles[i], drawn[i] = confirmed, None
    drawn[graphs.failed] = None
    u, v, arcs = graphs.edges()
    data = graphs.data_at(slice(None), arcs) | labels_of(tables)
    data |= {"smiles": smiles, "decoded": drawn}
    molecules = GraphSet.from_edges(graphs.n_nodes, u, v, **graphs.history(), **data)
    return replace(_without_hydrogens(molecules), origin=graphs.origin, source=graphs.source)


def _without_hydrogens(graphs: GraphSet) -> GraphSet:
    """Hydrogen stays a node only where there is no other atom, since a graph with no nodes is a failed sample."""
    labels = graphs.node_labels
    named = np.array([re.fullmatch(r"H\W?\d?", name) is not None for name in labels.names] if labels else [], bool)
    if labels is None or not named.any():
        return graphs
    heavy = ~named[labels.codes]
    keep = heavy | (np.bincount(graphs.owners, heavy, len(graphs)) == 0)[graphs.owners]
    return replace(graphs.induced(keep), **graphs.texts())


def _without_stereo(graphs: GraphSet) -> GraphSet:
    require_rdkit("This set")
    from ..chemistry.identity import without_stereo

    return replace(graphs, smiles=without_stereo(np.asarray(graphs.smiles)))


def texts_kept(graphs: GraphSet, kept: GraphSet, *, largest: bool) -> dict[str, Any]:
    """The SMILES of what is `kept` of each molecule, once its lone atoms or all but its `largest` part are dropped."""
    if graphs.smiles is None or graphs.decoded is None:
        return graphs.texts()
    smiles = graphs.smiles.copy()
    if len(changed := np.flatnonzero((kept.n_nodes < graphs.n_nodes) & smiles.astype(bool))):
        require_rdkit("This set")
        from ..chemistry.smiles import trimmed

        smiles[changed] = trimmed(smiles[changed], drop_isolated=not largest, largest=largest)
    return graphs.texts() | {"smiles": smiles}


def to_smiles(graphs: GraphSet) -> list[str | None]:
    """Those of graphs that are labelled with elements and bond types, but have not been decoded."""
    drawn = sketches.write(graphs, "This set")
    from ..chemistry.valence import decode

    return decode(drawn, "molecules")[0].tolist()
