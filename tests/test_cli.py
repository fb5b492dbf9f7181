import json
import re
import subprocess
import sys

import nbformat
import pandas as pd
import papermill
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import mmdlab
from mmdlab._utils.files import NOTEBOOKS
from mmdlab.cli import main
from mmdlab.datasets import generate
from mmdlab.evaluation.job import model_files
from mmdlab.report.parameters import typed

ODD_NAMES = ["<b>x</b>", "a_b% $^$", "=1+1"]


def command(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    for seed, (name, level) in enumerate({"train": 0, "test": 0, "a": 0, "b": 0.3}.items()):
        graphs = mmdlab.perturb(generate("planar", 24, nodes=16, rng=seed), "rewire_edges", level)
        mmdlab.write_graphs(graphs, folder / f"{name}.s6")
    return folder


@pytest.fixture
def small(tmp_path):
    cells = [
        new_markdown_cell("# Is $x^2$ large?\n\n$$\\frac{a}{b}$$"),
        new_code_cell('flag = True\nsize = 3\nrate = 0.5\npath = ""', metadata={"tags": ["parameters"]}),
        new_code_cell("from mmdlab.report.display import setup\nsetup()"),
        new_code_cell("import sys\nprint(repr((flag, size, rate)), sys.prefix)"),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / "small.ipynb")
    return tmp_path / "small.ipynb"


def test_evaluate_leaves_a_self_contained_report_in_which_names_stay_text(files, tmp_path):
    models = [f"{name}={files / file}.s6" for name, file in zip(ODD_NAMES, ("a", "b", "train"), strict=True)]
    done = command(
        "evaluate",
        *models,
        "--reference",
        files / "test.s6",
        "--train",
        files / "train.s6",
        "--out",
        tmp_path,
    )
    assert done.exit_code == 0
    assert "=1+1 copies real graphs" in done.output
    assert "Prefer <b>x</b>" in done.output
    expected = {"report.html", "report.ipynb", "results.json", "calibration.json", "scores.csv", "table.tex"}
    assert {path.name for path in tmp_path.iterdir()} == expected
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert not re.search(r"<b>x|<script|<link|https?://|src=\"(?!data:)|it/s", page)
    assert str(files) not in page
    assert page.index("Prefer") < page.index("<img")
    saved = mmdlab.Evaluation.load(tmp_path / "results.json")
    assert pd.read_csv(tmp_path / "scores.csv").mmd2.tolist() == pytest.approx(saved.scores.mmd2.tolist())


def test_plain_papermill_runs_the_same_pipeline(files, tmp_path):
    parameters = {
        "models": f"ours={files / 'b.s6'}",
        "reference": str(files / "test.s6"),
        "out": str(tmp_path),
    }
    papermill.execute_notebook(NOTEBOOKS / "evaluate.ipynb", None, parameters, progress_bar=False)
    direct = mmdlab.evaluate(mmdlab.read_graphs(files / "test.s6"), {"ours": mmdlab.read_graphs(files / "b.s6")})
    pd.testing.assert_frame_equal(mmdlab.Evaluation.load(tmp_path / "results.json").summary, direct.summary)


def test_bad_input_exits_with_one_plain_message_and_keeps_old_results(files, tmp_path):
    (tmp_path / "results.json").write_text("old")
    arguments = ["evaluate", "missing.pkl", "--reference", files / "test.s6", "--out", tmp_path]
    script = "from mmdlab.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r"mmdlab: [^\n]*missing\.pkl[^\n]*\n", done.stderr)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_run_types_parameters_renders_formulas_and_uses_this_interpreter(small, tmp_path, monkeypatch):
    (other := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (other / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    (tmp_path / "p.yaml").write_text("size: 7\nrate: 1\n")
    options = ["-f", tmp_path / "p.yaml", "-p", "flag", "false", "-p", "path", "/secret/folder/graphs.s6"]
    assert command("run", small, *options, "--out", tmp_path / "out").exit_code == 0
    page = (tmp_path / "out/small.html").read_text()
    assert f"(False, 7, 1.0) {sys.prefix}" in page
    assert "<mfrac>" in page
    assert "secret" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "sise", "4"], "Unknown parameter 'sise'. The parameters are: flag, size, rate, path."),
        (["-p", "size", "2.5"], "size must be of type int"),
        (["-p", "flag", "maybe"], "flag must be of type bool"),
        (["99"], "No one notebook is named 99"),
    ],
)
def test_run_refuses_before_it_starts(small, tmp_path, arguments, message):
    done = command("run", small, *arguments, "--out", tmp_path / "out")
    assert done.exit_code == 2
    assert message in done.output
    assert not (tmp_path / "out").exists()


def test_a_missing_package_is_named(small, tmp_path):
    small.write_text(small.read_text().replace("import sys", "import not_installed"))
    done = command("run", small, "--out", tmp_path / "out")
    assert done.exit_code == 2
    assert "No module named 'not_installed'. Install it." in done.output


def test_plain_papermill_is_held_to_the_same_parameters(small):
    notebook = papermill.execute_notebook(small, None, {"flag": "false"}, progress_bar=False)
    assert notebook.cells[-1].outputs[0].text.startswith("(False,")
    with pytest.raises(papermill.PapermillExecutionError, match="Unknown parameter 'sise'"):
        papermill.execute_notebook(small, None, {"sise": 4}, progress_bar=False)


@pytest.mark.parametrize(
    ("value", "default", "expected"),
    [
        ("1e-3", 0.5, 0.001),
        ("[1, 2]", [0.5], [1.0, 2.0]),
        ("a.s6", [], ["a.s6"]),
        ("007", "", "007"),
        ("3", None, 3),
    ],
)
def test_values_take_the_type_of_the_default(value, default, expected):
    assert repr(typed("x", value, default)) == repr(expected)


def test_model_names_and_runs():
    specs = ["A=1.pkl", "A=2.pkl", "dir/ours.tar.gz", "x/s.npz", "y/s.npz"]
    expected = {"A": ["1.pkl", "2.pkl"], "ours": [specs[2]], "x/s.npz": ["x/s.npz"], "y/s.npz": ["y/s.npz"]}
    assert model_files(specs) == expected


def test_inspect(files):
    assert "24" in command("inspect", files / "test.s6").output
    assert command("inspect", files / "absent.s6").exit_code == 2
