"""Published samples come from the local mirror of conftest.py: small files of the same layouts, or the real ones."""

import gzip
import hashlib
import json
import pickle

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import mmdlab
from mmdlab import Evaluation, InputError, InputWarning, datasets
from mmdlab.cli import main
from mmdlab.datasets import published_samples
from mmdlab.datasets.published_samples import RELEASES, Release
from mmdlab.evaluation import comparison
from mmdlab.metrics import context

FOLDER = f"https://example.invalid/owner/repository/{'a1' * 20}/samples"
DIGRESS = {
    "generated_planar_adj_matrices.npz": "digress_planar.npz",
    "generated_samples_sbm.txt": "digress_sbm.txt",
    "final_smiles_qm9_noH.txt": "digress_qm9_smiles.txt",
}
pytestmark = pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")


@pytest.fixture
def release(server, monkeypatch):
    """A function that adds a row to an empty table of releases, and its files to the mirror."""
    monkeypatch.setattr(published_samples, "RELEASES", rows := [])

    def add(benchmark, model, files, trained_on):
        server.files |= files
        runs = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        rows.append(Release(benchmark, model, FOLDER, runs, trained_on))

    return add


def planar(seed, level=0.0):
    return list(mmdlab.perturb(datasets.generate("planar", 12, nodes=14, rng=seed), "rewire_edges", level))


@pytest.fixture
def rivals(server, release):
    """A dataset with two rivals. One has two runs, and the other was trained on an unknown split and copies."""
    splits = {"train": planar(0), "val": planar(1), "test": planar(2)}
    server.publish("planar.pkl", pickle.dumps(splits))
    release("planar", "Old", {f"old_{seed}.pkl": pickle.dumps(planar(seed, 0.2)) for seed in (3, 4)}, "planar")
    release("planar", "Odd", {"odd.pkl": pickle.dumps([*planar(5), *splits["test"][:5], nx.Graph()])}, None)


def command(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments), "--no-report"], catch_exceptions=False)


def test_runs_are_fetched_once_and_name_their_files(server, rivals):
    assert [*map(len, datasets.samples("planar", runs=1).values())] == [1, 1]
    assert server.asked == ["/old_3.pkl", "/odd.pkl"]
    found = datasets.samples("Planar")
    assert {model: [len(run) for run in runs] for model, runs in found.items()} == {"Old": [12, 12], "Odd": [18]}
    assert found["Old"][1].origin == "samples/old_4.pkl of owner/repository at a1a1a1a"
    server.stop()
    assert datasets.samples("planar")["Odd"][0].fingerprint() == found["Odd"][0].fingerprint()
    assert sorted(server.asked) == ["/odd.pkl", "/old_3.pkl", "/old_4.pkl"]


def test_a_pointer_of_git_lfs_is_not_taken_for_the_samples(server, release):
    release("moses", "A", {"a.csv": b"SMILES\nCCO\n"}, "moses")
    server.files["a.csv"] = b"version https://git-lfs.github.com/spec/v1\n"
    with pytest.raises(InputError, match="does not have the checksum"):
        datasets.samples("moses")


@pytest.mark.parametrize(("name", "named"), [("planar", ["Odd"]), ("planar_digress", ["Old", "Odd"])])
def test_a_model_of_another_or_an_unknown_split_is_named(rivals, name, named):
    with pytest.warns(InputWarning, match="may have been trained on test graphs") as caught:
        found = datasets.samples(name)
    assert [str(each.message).split()[0] for each in caught] == named
    assert [model for model, runs in found.items() if runs[0].notes] == named


def test_failed_samples_keep_their_places_and_are_drawn_like_any_other(release):
    pytest.importorskip("rdkit")
    lines = ["CCO", '""', "None", "C(", *("C" * n for n in range(3, 9))]
    release("moses", "A", {"a.csv": "\n".join(["SMILES", *lines]).encode()}, "moses")
    (run,) = datasets.samples("moses-scaffolds")["A"]
    assert (run.to_smiles(), run.notes) == (["CCO", None, None, None, *lines[4:]], ())
    drawn = [datasets.samples("moses", count=6, rng=seed)["A"][0] for seed in (0, 0, 1)]
    assert drawn[0].to_smiles() == drawn[1].to_smiles() != drawn[2].to_smiles()
    assert all(len(each) == 6 and each.origin.startswith("6 of the 10 samples in samples/a.csv") for each in drawn)
    assert any(each.failed.any() for each in drawn)


def stored_copy(data, file):
    if file in DIGRESS:
        return (data / "samples" / DIGRESS[file]).read_bytes()
    (path,) = data.glob(f"published/*/{file.replace('generated_smiles_moses', 'digress')}.gz")
    return gzip.decompress(path.read_bytes())


def test_the_addresses_are_those_of_the_recorded_sources(data):
    addresses = {}
    for source in json.loads((data / "published/sources.json").read_bytes()).values():
        host = "media.githubusercontent.com/media" if source["git_lfs"] else "raw.githubusercontent.com"
        addresses[source["sha256"]] = f"https://{host}/{source['repository']}/{source['commit']}/{source['path']}"
    ours = {sha: f"{row.folder}/{file}" for row in RELEASES for file, sha in row.runs.items() if file not in DIGRESS}
    assert len(ours) == 25
    assert ours.items() <= addresses.items()


@pytest.mark.parametrize("name", ["planar", "sbm", "qm9", "moses"])
def test_the_real_files_have_the_listed_checksums(server, data, name):
    if name in published_samples.MOLECULES:
        pytest.importorskip("rdkit")
    server.files |= {file: stored_copy(data, file) for row in RELEASES if row.benchmark == name for file in row.runs}
    found = datasets.samples(name, count=40)
    assert [len(run) for runs in found.values() for run in runs] == [40] * (22 if name == "moses" else 2)
    if name == "moses":  # an empty string is one of these, and this file has no header
        assert found["LatentGAN"][0].origin.startswith("40 of the 30,208 ")
        assert found["JTN-VAE"][1].origin.startswith("40 of the 30,000 ")


def test_the_command_adds_them_as_rivals_and_says_whose_split_is_unknown(rivals, tmp_path):
    mmdlab.write_graphs(planar(6), tmp_path / "ours.s6")
    done = command(f"Ours={tmp_path / 'ours.s6'}", "--dataset", "planar", "--published", "--out", tmp_path / "out")
    result = Evaluation.load(tmp_path / "out/results.json")
    assert result.summary.runs.to_dict() == {"Ours": 1, "Old": 2, "Odd": 1}
    assert result.settings["models"]["Odd"][0]["origin"].startswith("samples/odd.pkl")
    assert "Odd may have been trained on test graphs" in " ".join(done.output.split())
    assert result.summary.near_copies["Odd"] >= 5 / 18


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "belong to a dataset"),
        (["x.s6", "--reference", "y.s6"], "belong to a dataset"),
        (["x.s6", "--dataset", "tree"], "no published samples for tree. Choose from moses, moses-scaffolds, planar,"),
        (["GruM=x.s6", "--dataset", "sbm"], "GruM is the name of a published model"),
    ],
)
def test_a_command_that_cannot_have_rivals_is_refused_before_any_download(server, tmp_path, arguments, message):
    done = command(*arguments, "--published", "--out", tmp_path / "out")
    assert (done.exit_code, server.asked) == (2, [])
    assert message in done.output


@pytest.fixture
def scored(monkeypatch):
    """The names of the models whose findings were computed."""
    names, compute = [], comparison._of_model
    monkeypatch.setattr(comparison, "_of_model", lambda *given: names.append(given[1].name) or compute(*given))
    return names


def test_rivals_are_scored_once_and_to_the_same_result(rivals, scored, monkeypatch, stored):
    real, published = datasets.load("planar"), datasets.samples("planar")
    options = {"train": real.train, "protocol": "gran", "calibration": stored / "calibration_v3.json"}
    mmdlab.evaluate(real.test, {"First": planar(6), **published}, **options)
    assert scored == ["First", "Old", "Odd"]

    published, described, describe = datasets.samples("planar"), set(), context.features_of
    monkeypatch.setattr(context, "features_of", lambda d, sets: described.add(sets.fingerprint()) or describe(d, sets))
    again = mmdlab.evaluate(real.test, {"Second": planar(7), **published}, **options)
    assert scored[3:] == ["Second"]
    assert mmdlab.as_graphs(planar(7)).fingerprint() in described
    assert not described & {run.nonempty().fingerprint() for runs in published.values() for run in runs}

    monkeypatch.setattr(comparison, "kept", lambda compute, *given: compute(*given))
    plain = mmdlab.evaluate(real.test, {"Second": planar(7), **published}, **options)
    assert (again.settings, again.warnings, again.tables.keys()) == (
        plain.settings,
        plain.warnings,
        plain.tables.keys(),
    )
    for name, table in plain.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table, check_exact=True)


def test_other_real_graphs_options_or_functions_score_them_again(rivals, scored, stored):
    real, (run,) = datasets.load("planar"), datasets.samples("planar")["Odd"]
    usual = {"reference": real.test, "train": real.train, "calibration": stored / "calibration_v3.json"}
    changes = [{}, {"rng": 1}, {"val": real.val}, {"train": real.train[::-1]}, {"reference": real.val}]
    changes += [{"protocol": "gran"}, {"protocol": "graphrnn"}]  # these two have the same options
    changes += [{"validity": None}, {"validity": nx.is_connected}, {"validity": nx.is_connected}]
    for change in [*changes, {}]:
        mmdlab.evaluate(models={"Odd": run}, **usual | change)
    assert len(scored) == len(changes)
