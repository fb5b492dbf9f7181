import math
import os
import subprocess
import sys
import threading
from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem, DataStructs, rdBase
from rdkit.Chem import QED, rdFingerprintGenerator, rdMolDescriptors
from scipy.linalg import sqrtm

from mmdlab import InputError, InputWarning, as_graphs, evaluate, molecule_metrics
from mmdlab._utils.frechet import frechet, gaussian
from mmdlab.kinds.molecules.chemistry import chunks, elements, features
from mmdlab.kinds.molecules.scores import chemnet, formulas, nspdk, tanimoto


def test_the_reference_programs_values(zinc, oracles):
    found = molecule_metrics(zinc[1000:2000], zinc[:1000])
    assert found["fcd"] == pytest.approx(oracles["fcd"]["zinc"]["fcd_canonical"], abs=1e-3)
    assert found["nspdk"] == pytest.approx(oracles["nspdk"]["collision_free"]["zinc"], abs=1e-7)
    # Older RDKits count this nitrogen as an acceptor. The other value is GuacaMol 0.5.5's under RDKit 2024.9.1.
    older = rdMolDescriptors.CalcNumHBA(Chem.MolFromSmiles("Cn1cccc1"))
    assert found["kl"] == pytest.approx(0.99235924 if older else oracles["guacamol_kl"]["zinc"]["score"], abs=1e-6)
    moses = {name.lower(): value for name, value in oracles["moses"]["zinc"].items() if name != "Filters"}
    assert {name: found[name] for name in moses} == pytest.approx(moses, abs=1e-6)
    assert (found["valid"], math.isnan(found["novel"])) == (1, True)


def test_chemnet_gives_the_published_activations_and_leaves_the_random_state_alone():
    import torch

    chemnet._layers.cache_clear()
    state = torch.get_rng_state()
    rows = chemnet.activations(["CCO", "c1ccccc1Cl", "F/C=C/[Si](C)(C)Br", "C" * 349, "C" * 400])["chemnet"]
    assert rows[:3].sum(axis=1) == pytest.approx([1.190068343, 5.923744279, 4.798539354], abs=1e-4)
    assert rows[3] == pytest.approx(rows[4], abs=1e-6)
    assert torch.equal(state, torch.get_rng_state())
    # Beside a string of full length, all the padding is read.
    for length in range(1, 9):
        alone, padded = (chemnet.activations(["N" * length, *more])["chemnet"][0] for more in ([], ["C" * 349]))
        assert alone == pytest.approx(padded, abs=1e-4)


def test_frechet_distance_is_the_textbook_formula():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(9000, 6)) @ rng.normal(size=(6, 6)), rng.normal(1, 2, size=(40, 6))
    first, second = np.cov(a.T), np.cov(b.T)
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(first + second - 2 * sqrtm(first @ second))
    assert frechet(gaussian(a), gaussian(b)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("a", "b", "kernel"),
    [
        ("C", "CC", 0),
        ("CCO", "CCN", 0.255952380952381),
        ("c1ccccc1", "C1CCCCC1", 1),
        ("CC(=O)O", "CC(=O)[O-]", 1),
        ("CCO", "CC=O", 0.44642857142857134),
        ("Cc1ccccc1", "Oc1ccccc1", 0.39684141103218623),
        ("C1CC1.O", "C1CC1", 0.9871708245126286),
    ],
)
def test_nspdk_gives_edens_kernel(a, b, kernel):
    assert molecule_metrics([a], [b], metrics=["nspdk"])["nspdk"] == pytest.approx(2 - 2 * kernel, abs=1e-12)


def plain_nspdk(smiles):
    """The definition, word for word, with the neighbourhoods themselves for keys."""
    mean = Counter()
    for molecule in map(Chem.MolFromSmiles, smiles):
        graph, atoms = nx.Graph(), range(molecule.GetNumAtoms())
        graph.add_nodes_from((atom.GetIdx(), {"label": atom.GetSymbol()}) for atom in molecule.GetAtoms())
        for bond in molecule.GetBonds():
            graph.add_node(
                ends := (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()), label=str(int(bond.GetBondTypeAsDouble()))
            )
            graph.add_edges_from((ends, end) for end in ends)
        colour = {v: (graph.nodes[v]["label"], graph.degree[v]) for v in graph}
        layers = {v: [tuple(sorted(map(colour.get, layer))) for layer in nx.bfs_layers(graph, v)] for v in atoms}
        distance, blocks = dict(nx.all_pairs_shortest_path_length(graph, 8)), {}
        for v, u, r in product(atoms, atoms, range(5)):
            if u in distance[v] and min(len(layers[v]), len(layers[u])) > 2 * r:
                first, second = (tuple(layers[w][: 2 * r + 1]) for w in (v, u))
                blocks.setdefault((r, distance[v][u]), Counter()).update([frozenset((first, second)), second])
        for block, counts in blocks.items():
            for key, count in counts.items():
                mean[block, key] += count / math.hypot(*counts.values()) / math.sqrt(len(blocks)) / len(smiles)
    return mean


def test_nspdk_is_its_definition_in_batches_of_any_size(drugs, monkeypatch):
    a, b = [*drugs[::16], "C12C3C4C1C5C2C3C45", "O.O"], [*drugs[5::19], drugs[0], "C#CC1CC1", "[H][H]"]
    first, second = plain_nspdk(a), plain_nspdk(b)
    expected = sum((first[key] - second[key]) ** 2 for key in first.keys() | second.keys())
    for batch in (nspdk.BATCH, 700):
        monkeypatch.setattr(nspdk, "BATCH", batch)
        assert molecule_metrics(a, b, metrics="nspdk")["nspdk"] == pytest.approx(expected, abs=1e-12)


def test_tanimoto_search_is_rdkits(drugs):
    smiles = [*drugs, *("C" * n + "O" + "C" * (n % 7) + "N" * (n % 3) for n in range(1, 150))]
    assert len(smiles) > tanimoto.TILE
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024)
    prints = [generator.GetFingerprint(Chem.MolFromSmiles(text)) for text in smiles]
    matrix = np.array([DataStructs.BulkTanimotoSimilarity(each, prints) for each in prints])
    packed = features.describe(smiles, features=["morgan"])["morgan"]
    found = tanimoto.similarities(packed[:9], packed[9:])
    assert np.allclose(found, [matrix[:9, 9:].mean(1), (matrix[:9, 9:] ** 2).mean(1)])
    assert np.allclose(tanimoto.nearest(packed[:9], packed[9:]), matrix[:9, 9:].max(1))
    others = tanimoto.nearest(packed, packed, skip_self=True)
    assert np.allclose(others, (matrix - np.eye(len(matrix))).max(1))
    assert tanimoto.similarities(packed[:1] * 0, packed[:2] * 0).mean.tolist() == [1]
    assert tanimoto.nearest(packed[:1] * 0, np.vstack([packed, packed[:1] * 0])).tolist() == [1]


@pytest.mark.parametrize("density", [0.003, 0.05, 0.7])  # the last shares more bits than a byte can count
def test_tanimoto_search_over_several_slabs_matches_the_definition(density, monkeypatch):
    monkeypatch.setattr(tanimoto, "SLAB", tanimoto.TILE)
    rng = np.random.default_rng(0)
    bits = rng.random((700, 1024)) < density * rng.random((700, 1))
    bits[::7] = bits[1::7] ^ (rng.random((100, 1024)) < density / 10)
    shared, sizes = bits.astype(float) @ bits.T, bits.sum(axis=1)
    either = sizes + sizes[:, None] - shared
    matrix, packed = np.where(either, shared / either.clip(1), 1), np.packbits(bits, axis=1).view(np.uint64)
    assert np.array_equal(tanimoto.nearest(packed, packed, skip_self=True), (matrix - np.eye(700)).max(1))
    assert np.array_equal(tanimoto.nearest(packed[:300], packed[300:]), matrix[:300, 300:].max(1))
    assert np.allclose(tanimoto.similarities(packed, packed), [matrix.mean(1), (matrix**2).mean(1)], 0, 1e-12)


def test_the_quick_reading_gives_the_same_features(drugs):
    smiles = [*drugs, "[H]OC", "[2H]C", "[H]/N=C/C", "C[C@H](C)O", "CN(=O)=O", "FFF", "c1cccn1", "C(", "", "[Hg]", "é"]
    smiles += ["N->[Pt](Cl)Cl", "C~C", "[Mo]$[Mo]", "C1=CC=CC=C1", "C:C", "C" * 250, "*C", "C/C=C", "O.O", "[Na+]"]
    full = features.describe(smiles, features=[*features.PLAIN, "smiles", "weight"])
    for more in ([], ["smiles"]):
        quick = features.describe(smiles, features=[*features.PLAIN, *more])
        assert all(np.array_equal(values, full[name]) for name, values in quick.items())
    for molecule in filter(None, map(features.parse, smiles)):
        bonds = [(*sorted((b.GetBeginAtomIdx(), b.GetEndAtomIdx())), b.GetBondType()) for b in molecule.GetBonds()]
        assert sorted((*sorted(ends), kind) for *ends, kind in features.bonds_in_any_order(molecule)) == sorted(bonds)
        atoms = [[atom.GetAtomicNum(), atom.GetFormalCharge()] for atom in molecule.GetAtoms()]
        assert features.atoms_of(molecule).tolist() == atoms


def test_the_renumbered_alerts_match_where_qeds_own_do():
    # Most patterns, written as SMILES, are molecules that raise their alert.
    with rdBase.BlockLogs():
        molecules = [*filter(None, (Chem.MolFromSmiles(Chem.MolToSmiles(each)) for each in QED.StructuralAlerts))]
    raised = np.array([[each.HasSubstructMatch(alert) for alert in QED.StructuralAlerts] for each in molecules])
    assert raised.any(axis=0).mean() > 0.5
    assert [len(features._alerts().GetMatches(each)) for each in molecules] == raised.sum(axis=1).tolist()


def test_the_kl_score_is_the_same_whether_or_not_logp_is_known(drugs):
    isomers = ["C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O", "[2H]OCC", "[13CH3]c1ccccc1[2H]", "[H]/N=C/C", "F/C=C/F"]
    reference, samples = [*isomers[::2], *drugs[::2]], [*isomers, *drugs[1::2], *drugs[:9]]
    alone, shared = (molecule_metrics(reference, samples, metrics=names)["kl"] for names in ("kl", "logp,kl"))
    assert shared == pytest.approx(alone, abs=1e-12)


def test_qed_is_rdkits(drugs):
    smiles = [*drugs[::3], "[2H]OC", "[H]/N=C/C", "*C", "O.[Na+]", "N1C2=CC=CC=C2SC3=C1C=CC4=C3C=CC=C4", "C1CC1"]
    found = features.describe(smiles, features=["logp", "qed"])["qed"]
    assert found == pytest.approx([QED.qed(Chem.MolFromSmiles(text)) for text in smiles], rel=1e-12)


def test_rates_have_the_papers_denominators():
    samples = ["CCO", "OCC", "CCN", "c1ccccc1", "C(", None, float("nan"), ""]
    rates = ["valid", "valid_strict", "valid_without_correction", "unique", "novel"]
    found = molecule_metrics(["CC"], samples, ["C1=CC=CC=C1", "CCCC"], metrics=rates)
    assert list(found.values()) == pytest.approx([1 / 2, 1 / 2, 1 / 2, 3 / 4, 2 / 3])
    assert molecule_metrics(["CC"], as_graphs(samples), as_graphs(["C1=CC=CC=C1"]), metrics=rates) == found


def test_graph_sets_score_as_their_smiles_do(drugs):
    metrics = ["nspdk", "snn", "frag", "scaf", "intdiv", "intdiv2", "logp", "weight", "qed", "kl"]
    reference, samples = drugs[::9], drugs[1::11]
    found = molecule_metrics(as_graphs(reference), [*map(Chem.MolFromSmiles, samples)], metrics=metrics)
    assert found == pytest.approx(molecule_metrics(reference, samples[::-1], metrics=metrics))


def test_a_failure_is_no_score(drugs):
    with pytest.warns(InputWarning, match="samples has no valid molecule"):
        found = molecule_metrics(drugs[:4], ["C(", None], drugs[4:6])
    assert {name for name, value in found.items() if value == value} == {
        "valid",
        "valid_strict",
        "valid_without_correction",
    }
    with pytest.warns(InputWarning) as caught:
        found = molecule_metrics(drugs[::20], ["CCO"], metrics=["fcd", "scaf", "kl", "snn"])
    assert [name for name, value in found.items() if value != value] == ["fcd", "scaf", "kl"]
    assert [str(warning.message).split(":")[0] for warning in caught] == [
        f"No value for {m}" for m in ("fcd", "scaf", "kl")
    ]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["CC"], ["CC"]), {"metrics": ["fdc"]}, "Unknown molecule metric 'fdc'"),
        ((["CC"], ["CC"]), {"metrics": ["novel"]}, "needs the training set"),
        ((["C("], ["CC"]), {}, "None of the 1 molecules of the reference"),
        ((["CC"], []), {}, "samples holds no graphs"),
        ((["CC"], "samples.smi"), {}, "read_graphs"),
        ((["CC"], [nx.path_graph(3)]), {}, "atoms="),
        ((["CC"], ["C" * 1001]), {"metrics": ["kl"]}, "1,001 atoms"),
        ((["CC"], ["C" * 20_000]), {}, "20,000 nodes"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(InputError, match=message):
        molecule_metrics(*arguments, **options)


def test_without_torch_the_other_metrics_come(drugs, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcd_torch", None)
    with pytest.warns(InputWarning, match=r"No value for fcd.*mmdlab\[chem,fcd\]"):
        found = molecule_metrics(drugs[::13], drugs[1::13], drugs[2:5])
    assert [name for name, value in found.items() if value != value] == ["fcd"]
    with pytest.raises(InputError, match=r"mmdlab\[chem,fcd\]"):
        molecule_metrics(drugs[:2], drugs[:2], metrics=["fcd"])


def test_rdkit_waits_for_molecules():
    script = "import sys, mmdlab, networkx as nx; mmdlab.molecule_metrics, mmdlab.read_graphs; "
    script += "mmdlab.as_graphs([nx.path_graph(3)]); assert not {'rdkit', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ)


def test_the_symbols_are_rdkits():
    assert [Chem.GetPeriodicTable().GetElementSymbol(n) for n in range(119)] == elements.SYMBOLS


def readings_in_small_chunks(monkeypatch):
    """Make 16 molecules a large set, and give the list to which each parsed SMILES is added."""
    for name, value in {"CHUNK": 8, "PARALLEL_FROM": 16, "CACHE_FROM": 16}.items():
        monkeypatch.setattr(chunks, name, value)
    read = []
    for parse in ("parse", "parse_plainly"):
        monkeypatch.setattr(features, parse, lambda text: read.append(text) or Chem.MolFromSmiles(text))
    return read


def test_large_sets_are_cached_by_content_and_version_and_damage_is_repaired(drugs, tmp_path, monkeypatch):
    import joblib

    monkeypatch.setenv("MMDLAB_CACHE", str(tmp_path))
    metrics = ["novel", "nspdk", "snn", "frag"]
    sets = drugs[:24], drugs[20:32], ["C(", *drugs[28:50]]
    with pytest.warns(InputWarning, match="1 of the 23 molecules of train"):
        expected = molecule_metrics(*sets, metrics=metrics)
    read = readings_in_small_chunks(monkeypatch)

    def cost(*sets):
        read.clear()
        with joblib.parallel_config(backend="threading"), pytest.warns(InputWarning):
            assert molecule_metrics(*sets, metrics=metrics) == pytest.approx(expected)
        return len(read)

    assert (cost(*sets), cost(*sets)) == (24 + 12 + 23, 12)
    assert cost(sets[0], sets[1], [*sets[2][:-1], "CC"]) == 12 + 7
    for file in (tmp_path / "molecules").iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert (cost(*sets), cost(*sets)) == (24 + 12 + 23, 12)
    monkeypatch.setattr(chunks, "rdkit_version", lambda: "another")
    assert cost(*sets) == 24 + 12 + 23


def test_a_second_evaluation_describes_the_samples_alone(drugs, tmp_path, monkeypatch):
    import joblib

    monkeypatch.setenv("MMDLAB_CACHE", str(tmp_path))
    read, mixed = readings_in_small_chunks(monkeypatch), np.random.default_rng(0).permutation(drugs)

    def described():
        reference, samples, train = map(as_graphs, np.split(mixed, [20, 36, 56])[:3])
        read.clear()
        with joblib.parallel_config(backend="threading"):
            evaluate(reference, {"a": samples}, train=train, molecule_metrics=["novel", "frag"])
        return len(read)

    assert (described(), described()) == (20 + 16 + 16, 16)  # the reference, the samples and as many from train


@pytest.mark.parametrize("with_train", [True, False])
def test_chemnet_reads_a_molecule_once_and_a_large_references_gaussian_is_cached(
    drugs, tmp_path, monkeypatch, with_train
):
    import joblib

    monkeypatch.setenv("MMDLAB_CACHE", str(tmp_path))
    read, fitted, one_hot = [], [], chemnet.one_hot
    monkeypatch.setattr(chemnet, "one_hot", lambda smiles: read.extend(smiles) or one_hot(smiles))
    monkeypatch.setattr(formulas, "gaussian", lambda rows: fitted.append(len(rows)) or gaussian(rows))

    mixed = np.random.default_rng(0).permutation(drugs)  # so that the training set is like the reference

    def fcd():
        reference, samples, train = map(as_graphs, np.split(mixed, [20, 28, 48])[:3])
        with joblib.parallel_config(backend="threading"):
            result = evaluate(reference, {"a": samples}, train=train if with_train else None, molecule_metrics=["fcd"])
        return result.molecules[["value", "real"]].to_numpy()

    expected = fcd()
    assert len(read) == 20 + 8 + 8 * with_train
    readings_in_small_chunks(monkeypatch)
    assert fcd() == pytest.approx(expected, rel=1e-4)
    fitted.clear()
    assert fcd() == pytest.approx(expected, rel=1e-4)
    assert fitted and 20 not in fitted


def test_large_runs_are_described_once_beside_the_other_metrics_with_the_same_results(drugs, monkeypatch):
    import joblib

    mixed, threads = np.random.default_rng(0).permutation(drugs), []

    def evaluated():
        with joblib.parallel_config(backend="threading"):
            reference, samples = map(as_graphs, np.split(mixed, [12, 32])[:2])
        threads.clear()
        return evaluate(reference, {"a": samples}, molecule_metrics=["fcd", "qed", "kl"])

    def noted(function, lines, *more, **options):
        threads.extend([threading.current_thread()] * (len(lines) == 20))
        with joblib.parallel_config(backend="threading"):
            return chunks.in_chunks(function, lines, *more, **options)

    for module in (features, formulas):
        monkeypatch.setattr(module, "in_chunks", noted)
    expected = evaluated()
    assert threads == [threading.main_thread()] * 3  # the features, ChemNet, and the KL score's properties
    for name, value in {"CHUNK": 2, "MOST_CHUNKS": 4, "PARALLEL_FROM": 16}.items():
        monkeypatch.setattr(chunks, name, value)
    found = evaluated()
    assert len(threads) == 3 and threads[0] is not threading.main_thread()
    pd.testing.assert_frame_equal(found.summary, expected.summary, rtol=1e-4)


def test_the_kl_score_ignores_stereochemistry_and_isotopes(drugs):
    marked, plain = (
        ["C[C@H](N)O", "C[C@@H](N)O", "C/C=C/CO", "[13CH3]CCl", "[2H]OC"],
        ["CC(N)O", "CC=CCO", "CCCl", "CO"],
    )
    scores = [molecule_metrics(drugs[::7], [*drugs[1::9], *more], metrics=["kl"])["kl"] for more in (marked, plain)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-12)


def test_chemnet_reads_past_a_dot():
    tokens = chemnet.one_hot(["CO.N"])[0, :, :5].argmax(axis=0)
    assert [chemnet.TOKENS[token] for token in tokens] == ["C", "O", ".", "N", "."]
