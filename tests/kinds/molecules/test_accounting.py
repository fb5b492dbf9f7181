"""Each line or record of a file of molecules is one sample, one failed sample, or named as skipped."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import AllChem

import mmdlab
from mmdlab import InputError, InputWarning, as_graphs, molecule_metrics
from mmdlab.io import describe_file

pytestmark = pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")

GOOD = ["CCO", "c1ccncc1", "CC(N)=O", "N#CCF", "CC(C)CO", "CCCl"]
BAD = [
    '"CC(',
    '"CCO',
    'CCO"',
    "CC(",
    "None",
    "No valid SMILES",
    "Invalid SMILES",
    "I cannot generate that molecule",
    "I refuse.",
    "NO VALID MOLECULE",
    "C is not a molecule",
    "Here is the SMILES string that you asked for",
    "<unk>",
    "é",
    "#CC",
]
# The header, and a row for the sample s at position i.
LAYOUTS = {
    "lines": ("", "{s}"),
    "header": ("SMILES\n", "{s}"),
    "names": ("", "{s} molecule_{i}"),
    "tabs": ("", "{s}\tm{i}"),
    "index": (",smiles\n", "{i},{s}"),
    "scores": ("Run 3\n\nsmiles;score\n", "{s};0,{i}"),
    "quoted names": ("id,smiles,name\n", '{i},{s},"a, b"'),
    "wrapped": ("", "<bos>{s}<eos><pad>"),
}


def rate(metric, samples, train=None):
    return molecule_metrics(["CC"], samples, train, metrics=[metric])[metric]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_bad_record_changes_no_other(layout, read, tmp_path):
    (header, row), rng = LAYOUTS[layout], np.random.default_rng(0)
    for bad in BAD:
        expected, at, replaced = [*rng.permutation(GOOD)], rng.integers(len(GOOD)), rng.integers(2)
        lines = [row.format(s=text, i=i) for i, text in enumerate(expected)]
        lines[at : at + replaced] = [row.format(s=bad, i=at) if rng.integers(2) else bad]
        expected[at : at + replaced] = [None]
        text = header + "\n".join(lines) + "\n"
        assert read(text).to_smiles() == expected, text
    counted = re.search(r"lines: (\d+) = (\d+) read", describe_file(tmp_path / "file.txt"))
    assert counted and tuple(map(int, counted.groups())) == (text.count("\n"), len(expected))


def test_a_bad_record_of_an_sd_file_changes_no_other(read):
    rng = np.random.default_rng(0)
    records = [Chem.MolToMolBlock(Chem.MolFromSmiles(text)) for text in GOOD]
    damages = [lambda r: r[: len(r) // 2] + "\n", lambda r: r.replace(" C ", " ? "), lambda _: "", lambda _: "text\n"]
    for damage in damages * 3:
        at = rng.integers(len(GOOD))
        text = "".join((damage(record) if i == at else record) + "$$$$\n" for i, record in enumerate(records))
        assert read(text, "a.sdf").to_smiles() == [*GOOD[:at], None, *GOOD[at + 1 :]]
    assert read("".join(records), "a.sdf").to_smiles() == GOOD


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('CCO\nCCN\n"CC(\nCCC\nCCCl\n', ["CCO", "CCN", None, "CCC", "CCCl"]),
        ('CCO\n"CC(\nCCC\nCC"\nCCN\n', ["CCO", None, "CCC", None, "CCN"]),
        ('id,smiles\n1,"CC(\n2,CCC\n3,CC"\n4,CCN\n', [None, "CCC", None, "CCN"]),
        ('smiles,remark\nCCO,"two\nlines"\nCCN,one\n', ["CCO", "CCN"]),
        ("CCO\nCCN\nCCC\nNo valid SMILES\nCCCl\n", ["CCO", "CCN", "CCC", None, "CCCl"]),
        ("Invalid SMILES\nCCO\nInvalid SMILES\nCCN\n", [None, "CCO", None, "CCN"]),
        ("No,SMILES,error\n1,CCO,no\n2,CCN,no\n", ["CCO", "CCN"]),
        ("CCO ethanol\nC methane\nCC(=O)O acetic acid\n", ["CCO", "C", "CC(=O)O"]),
        ("smiles,score\nCCO,1\n,\nCCN,2\n,\n", ["CCO", None, "CCN", None]),
        ("smiles,score\nCCO,1\nCCN,2\n,\n,\n", ["CCO", "CCN"]),
        ('smiles,logP,qed\n"CCO\n",1,2\n"CCN\n",3,4\n', ["CCO", "CCN"]),
        ("```csv\nsmiles\nCCO\nCCN\n```\n", ["CCO", "CCN"]),
        ("<s> C C O </s> C C\n<s> C Cl </s>\n<s> </s>\n", ["CCO", "CCl", None]),
        ("[CLS]CCO[SEP][PAD]\n[CLS]CCN[SEP]\n", ["CCO", "CCN"]),
        ("None\n" * 1500 + "CCO\nCCN\n", [None] * 1500 + ["CCO", "CCN"]),
        ("seed,smiles\n1,CCO\n2,CCN\n", ["CCO", "CCN"]),
        ("[CH3][CH2][OH]\n[Na+].[Cl-]\n", ["CCO", "[Cl-].[Na+]"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_text_gives_the_true_samples(read, text, expected):
    assert read(text).to_smiles() == expected


@pytest.mark.parametrize("orient", ["records", "columns", "split", "lines"])
def test_json_from_pandas(read, orient):
    frame = pd.DataFrame({"smiles": ["CCO", None, "CCN"], "score": [1, 2, 3]})
    text = frame.to_json(orient="records", lines=True) if orient == "lines" else frame.to_json(orient=orient)
    assert read(text, "a.json").to_smiles() == ["CCO", None, "CCN"]


def test_inputs_beside_samples_are_not_scored_in_their_place(read):
    frame = pd.DataFrame({"input_smiles": GOOD, "generated": ["CCC", "C(", "xx(", None, "C1CC", "cc"]})
    for attempt in (lambda: read(frame.to_csv(index=False)), lambda: as_graphs(frame)):
        with pytest.raises(InputError, match="input_smiles, generated"):
            attempt()
    assert rate("valid", read(frame.to_csv(index=False), split="generated")) == 1 / 6
    with pytest.raises(InputError, match="input_smiles, generated"):
        read(frame.assign(generated="xx(").to_csv(index=False))
    with pytest.raises(InputError, match="input_smiles, generated"):
        as_graphs(frame.assign(generated="xx(").to_dict("list"))


@pytest.mark.parametrize("title", ["seed", "Epoch", "set", "run_id"])
def test_groups_of_rows_are_pooled_only_on_request(read, title):
    text = pd.DataFrame({title: [1, 1, 2, 2, 2, 2], "smiles": GOOD}).to_csv(index=False)
    with pytest.raises(InputError, match="1, 2, all"):
        read(text)
    assert (read(text, split="1").to_smiles(), read(text, split="all").to_smiles()) == (GOOD[:2], GOOD)


def test_selfies_are_named(read):
    lines = ["[C][C][O]", "[C][C][=O]", "[C][C][Branch1][C][N][C]"]
    for attempt in (lambda: read("\n".join(lines)), lambda: as_graphs(lines), lambda: rate("valid", lines)):
        with pytest.raises(InputError, match=r"SELFIES.*selfies\.decoder"):
            attempt()


def test_blank_lines_are_asked_about_only_among_samples(read):
    text = "CCO\n\n\nCCN\nCCC\n\n"
    with pytest.raises(InputError, match=r'2 blank line.*blank_lines="invalid"'):
        rate("valid", read(text))
    assert rate("valid", read(text, blank_lines="skip")) == 1
    assert rate("valid", read(text, blank_lines="invalid")) == 1 / 2
    assert molecule_metrics(read(text), ["CCO"], read(text), metrics=["novel"]) == {"novel": 0}
    with pytest.raises(InputError, match="blank_lines"):
        rate("valid", read(trailing := "smiles,score\nCCO,1\n,\n"))
    assert rate("valid", read(trailing, blank_lines="invalid")) == 1 / 2
    for layout in ("\n\n".join(GOOD), "\n".join(GOOD) + "\n\n\n\n", "\r\r\n".join(["smiles", *GOOD])):
        assert rate("valid", read(layout)) == 1


def test_a_row_of_totals_is_named(read):
    with pytest.warns(InputWarning, match="the last line, 'Total  3', counts as a failed sample"):
        read("name,smiles,score\na,CCO,1\nb,CCN,2\nTotal,,3\n")


def in_space(smiles, *, bonds=True):
    with Chem.SDWriter(text := io.StringIO()) as writer:
        for seed, each in enumerate(smiles):
            molecule = Chem.RWMol(Chem.AddHs(Chem.MolFromSmiles(each)))
            AllChem.EmbedMolecule(molecule, randomSeed=seed + 1)
            for bond in [] if bonds else [(b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in molecule.GetBonds()]:
                molecule.RemoveBond(*bond)
            writer.write(molecule)
    return text.getvalue()


def test_coordinates_add_no_stereochemistry(read):
    flat = ["CC(N)O", "CC=CC(F)Cl", "CC(N)O", "CC1CCC(C)CC1"]
    # Other programs do not cross a double bond whose sides are open.
    graphs = read(in_space(flat).replace("  2  3\n  3", "  2  0\n  3"), "a.sdf")
    assert graphs.to_smiles() == flat
    assert rate("novel", graphs, flat) == rate("novel", graphs, ["C[C@H](N)O", "C/C=C/[C@H](F)Cl", flat[3]]) == 0
    assert read(in_space(["C[C@H](N)O"]), "a.sdf").to_smiles() == ["C[C@H](N)O"]


@pytest.mark.parametrize(
    ("sample", "trained", "novel"),
    [
        ("C[C@H](N)O", "CC(N)O", 0),
        ("C/C=C/C", "CC=CC", 0),
        ("C[C@H](N)[C@H](C)O", "C[C@H](N)C(C)O", 0),
        ("C[C@H](N)O", "C[C@@H](N)O", 1),
        ("C/C=C/C", "C/C=C\\C", 1),
        ("C[C@@H](N)[C@H](C)O", "C[C@H](N)C(C)O", 1),
        ("[13CH3][C@H](N)O", "CC(N)O", 1),
    ],
)
def test_stereochemistry_makes_a_molecule_novel_only_if_both_show_it(sample, trained, novel):
    assert rate("novel", [sample], [trained]) == rate("novel", as_graphs([trained]), as_graphs([sample])) == novel


def test_an_sd_file_with_no_bonds_is_refused(read):
    with pytest.raises(InputError, match="atoms and no bonds"):
        read(in_space(["CCC", "CCO"], bonds=False), "a.sdf")


def test_heaps_of_atoms_are_named(drugs):
    samples = ["C.C.C", "CC.O.N.C", "[Na+].[Cl-]", "CCO.O.O", "C", *drugs[:8]]
    with pytest.warns(InputWarning, match="2 of its valid molecules are heaps"):
        assert rate("valid", samples) == 1
    with pytest.warns(InputWarning, match="2 of its valid molecules are heaps"):
        as_graphs((np.zeros((2, 4), int), np.zeros((2, 4, 4), int)), atoms="qm9")
    result = mmdlab.evaluate(drugs[8:28], {"ours": samples}, molecule_metrics="none")
    assert result.summary.heaps["ours"] == 2
    assert "heaps" in " ".join(result.conclusion)


def test_molecules_in_memory_keep_only_the_stereochemistry_that_they_were_given():
    def embedded(smiles):
        molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
        AllChem.EmbedMolecule(molecule, randomSeed=1)
        return molecule

    perceived = embedded("CC=CC(N)O")
    Chem.AssignStereochemistryFrom3D(perceived)
    from_file = Chem.MolFromMolBlock(Chem.MolToMolBlock(embedded("CC=CC(N)O"), includeStereo=False))
    assert all("@" in Chem.MolToSmiles(molecule) for molecule in (perceived, from_file))
    molecules = [perceived, from_file, embedded("C/C=C/[C@H](N)O")]
    assert as_graphs(molecules).to_smiles() == ["CC=CC(N)O", "CC=CC(N)O", "C/C=C/[C@H](N)O"]
    assert "@" in Chem.MolToSmiles(perceived)  # the caller's molecule is left as it was


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series])
@pytest.mark.parametrize("sizes", [[6], [2, 4], [3, 0, 3], [5, 1]])
def test_a_list_of_batches_is_one_set(form, sizes):
    batches = [form(batch.tolist()) for batch in np.split(np.array(GOOD), np.cumsum(sizes)[:-1])]
    assert as_graphs(batches).to_smiles() == GOOD


def test_batches_of_two_are_told_from_rows_of_a_molecule_and_its_name():
    assert as_graphs([GOOD[:2], GOOD[2:4], GOOD[4:]]).to_smiles() == GOOD
    for rows in ([[text, "drug"] for text in GOOD], list(zip(GOOD, GOOD[::-1], strict=True))):
        with pytest.raises(InputError):
            as_graphs(rows)


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series])
@pytest.mark.parametrize("more", [{}, {"name": "ours"}])
def test_a_dict_of_columns_is_the_same_as_its_table(form, more):
    columns = {"smiles": form(GOOD), "seed": form([0, 0, 0, 1, 1, 1])} | more
    for table in (columns, pd.DataFrame(columns)):
        with pytest.raises(InputError, match="several sets of graphs: 0, 1, all"):
            as_graphs(table)
        assert as_graphs(table, split="1").to_smiles() == GOOD[3:]
    assert as_graphs(columns | {"seed": 0}).to_smiles() == GOOD
