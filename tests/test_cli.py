import html
import inspect
import json
import ntpath
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import papermill
import pytest
from click.testing import CliRunner
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import mmdlab
from mmdlab._utils.files import NOTEBOOKS
from mmdlab.cli import main
from mmdlab.datasets import generate
from mmdlab.jobs import evaluate_files, options, paths
from mmdlab.jobs.paths import model_files
from mmdlab.report import evaluation_report, execute
from mmdlab.report.parameters import typed

ODD_NAMES = ["<b>x</b>", "a_b% $^$", "=1+1"]
RESULTS = {"results.json", "calibration.json", "scores.csv", "table.tex", "methods.tex", "references.bib"}


def command(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def visible(folder):
    return {path.name for path in folder.glob("[!.]*")}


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
        new_code_cell("from mmdlab.report import setup\nsetup()"),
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
    assert visible(tmp_path) == {*RESULTS, "report.html", "report.ipynb", "figures"}
    assert {"verdict.pdf", "samples.pdf", "copies.pdf"} < visible(tmp_path / "figures")
    assert not any(re.search(rb"/Type3|/Subtype /Image", pdf.read_bytes()) for pdf in tmp_path.glob("figures/*"))
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert not re.search(r"<b>x|<script|<link|https?://|src=\"(?!data:)|it/s", page)
    assert str(files) not in page
    assert page.index("Prefer") < page.index("<img")
    assert html.escape((tmp_path / "table.tex").read_text(), quote=False).splitlines()[4] in page
    assert all(f'<a href="{name}">' in page for name in RESULTS)
    saved = mmdlab.Evaluation.load(tmp_path / "results.json")
    assert pd.read_csv(tmp_path / "scores.csv").mmd2.tolist() == pytest.approx(saved.scores.mmd2.tolist())


@pytest.mark.slow
def test_plain_papermill_runs_the_same_pipeline(files, tmp_path):
    parameters = {
        "models": f"ours={files / 'b.s6'}",
        "reference": str(files / "test.s6"),
        "out": str(tmp_path),
    }
    papermill.execute_notebook(NOTEBOOKS / "evaluate.ipynb", None, parameters, progress_bar=False)
    direct = mmdlab.evaluate(mmdlab.read_graphs(files / "test.s6"), {"ours": mmdlab.read_graphs(files / "b.s6")})
    pd.testing.assert_frame_equal(mmdlab.Evaluation.load(tmp_path / "results.json").summary, direct.summary)


def test_bad_input_exits_with_one_plain_message(files, tmp_path):
    arguments = ["evaluate", "missing.pkl", "--reference", files / "test.s6", "--out", tmp_path]
    script = "from mmdlab.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r"mmdlab: [^\n]*missing\.pkl[^\n]*\n", done.stderr)


def test_run_types_parameters_renders_formulas_and_uses_this_interpreter(small, tmp_path, monkeypatch):
    (other := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (other / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    (tmp_path / "p.yaml").write_text("size: 7\nrate: 1\n")
    flags = ["-f", tmp_path / "p.yaml", "-p", "flag", "false", "-p", "path", "/secret/folder/graphs.s6"]
    small.write_text(small.read_text().replace("size = 3", "size = 3; edited = [4]"))
    done = command("run", small, *flags, "--out", tmp_path / "out")
    assert done.output.splitlines()[:2] == [
        "small.ipynb, parameters given: size = 7, rate = 1.0, flag = False, path = '/secret/folder/graphs.s6'",
        "small.ipynb, parameters saved in the notebook: edited = [4]",
    ]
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
        ("A=run #2.pkl", [], ["A=run #2.pkl"]),
        ("@a.pkl", [], ["@a.pkl"]),
        (r'"runs\a b.pkl"', [], [r"runs\a b.pkl"]),
        (r'"A=runs\a b.pkl" B=C:\Users\b.pkl', [], [r'"A=runs\a b.pkl" B=C:\Users\b.pkl']),
        (r"[runs\a.pkl, 'C:\new\b.pkl']", [], [r"runs\a.pkl", r"C:\new\b.pkl"]),
    ],
)
def test_values_take_the_type_of_the_default(value, default, expected):
    assert repr(typed("x", value, default)) == repr(expected)


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        (["A=1.pkl", "A=2.pkl", "dir/ours.tar.gz"], {"A": ["1.pkl", "2.pkl"], "ours": ["dir/ours.tar.gz"]}),
        (["/abs/runs/x/s.npz", "/abs/runs/y/s.npz"], {"x": ["/abs/runs/x/s.npz"], "y": ["/abs/runs/y/s.npz"]}),
        (["a/1/s", "a/2/s", "b/1/s"], {"a/1": ["a/1/s"], "a/2": ["a/2/s"], "b/1": ["b/1/s"]}),
        (["s.npz", "s.pkl"], {"s.npz": ["s.npz"], "s.pkl": ["s.pkl"]}),
        (["s=1.pkl", "d/s.npz"], {"s": ["1.pkl"], "d/s.npz": ["d/s.npz"]}),
        (["DiGress=data/lr=0.1/x.npz"], {"DiGress": ["data/lr=0.1/x.npz"]}),
        (["data/lr=0.1/x.npz"], {"x": ["data/lr=0.1/x.npz"]}),
        ("my samples.npz", {"my samples": ["my samples.npz"]}),
        (Path("a.npz"), {"a": ["a.npz"]}),
        ({"A": Path("a.npz"), "B": (Path("b"), "c")}, {"A": ["a.npz"], "B": ["b", "c"]}),
    ],
)
def test_model_names_and_runs(models, expected):
    assert model_files(models) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"A=runs\a.pkl", {"A": [r"runs\a.pkl"]}),
        (r"A=runs\a.pkl B=runs\missing.pkl", {"A": [r"runs\a.pkl"], "B": [r"runs\missing.pkl"]}),
        (r"A=runs\a.pkl:test B=C:\new\b.pkl", {"A": [r"runs\a.pkl:test"], "B": [r"C:\new\b.pkl"]}),
        (r"""A=runs\a.pkl "B=Ann's runs\#2\b.pkl" """, {"A": [r"runs\a.pkl"], "B": [r"Ann's runs\#2\b.pkl"]}),
        (r"A=\\server\share\a.pkl", {"A": [r"\\server\share\a.pkl"]}),
    ],
)
def test_a_windows_path_stays_as_typed(text, expected, monkeypatch):
    monkeypatch.setattr(paths.os.path, "exists", lambda path: path == r"runs\a.pkl")
    assert model_files(typed("models", text, [])) == expected


def test_a_drive_is_not_a_file_with_a_split(monkeypatch):
    monkeypatch.setattr(paths.os.path, "splitdrive", ntpath.splitdrive)
    monkeypatch.setattr(paths.os.path, "exists", lambda path: path in ("C", r"C:\a.pkl"))
    assert paths.source(r"C:\a.pkl:test") == Path(r"C:\a.pkl")
    assert paths.source(r"C:\missing.pkl") is None


def test_notes_on_reading_name_the_model_and_not_its_folders(tmp_path):
    graphs = generate("tree", 3, nodes=8).to_networkx()
    for graph in graphs:
        graph.nodes[0]["remark"] = "unused"
    (tmp_path / "s.pkl").write_bytes(pickle.dumps(graphs))
    (note,) = mmdlab.report.read_models({"ours": tmp_path / "s.pkl"})["ours"][0].notes
    assert note.startswith("ours: ignored on the nodes")


def test_inspect(files):
    lines = command("inspect", files / "test.s6").output.splitlines()
    assert {"format: sparse6", "lines: 24 = 24 read + 0 skipped", "nodes: 384 (16 to 16 a graph, median 16)"} < {*lines}
    assert command("inspect", files / "test.s6", "--max-nodes", 10).exit_code == 2
    assert command("inspect", files / "absent.s6").exit_code == 2


@pytest.fixture
def arguments(files, tmp_path):
    return ["evaluate", files / "b.s6", "--reference", files / "test.s6", "--out", tmp_path / "out"]


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """A function that edits a copy of evaluate.ipynb, which the command then takes for its own."""

    def edit(old, new):
        text = (NOTEBOOKS / "evaluate.ipynb").read_text(encoding="utf-8")
        assert old in text
        (tmp_path / "evaluate.ipynb").write_text(text.replace(old, new), encoding="utf-8")
        monkeypatch.setattr(evaluation_report, "NOTEBOOKS", tmp_path)

    return edit


def test_parameters_saved_in_the_notebook_change_neither_numbers_nor_report(files, arguments, edited, tmp_path):
    edited("seed = 0", f"seed = 5; train = '{files / 'train.s6'}'; protocol = no_such_name")
    assert command(*arguments).exit_code == 0
    direct = mmdlab.evaluate(mmdlab.read_graphs(files / "test.s6"), {"b": mmdlab.read_graphs(files / "b.s6")})
    pd.testing.assert_frame_equal(mmdlab.Evaluation.load(tmp_path / "out/results.json").summary, direct.summary)
    assert "Seed 0." in (tmp_path / "out/report.html").read_text()
    assert execute.defaults_of(tmp_path / "out/report.ipynb") == {
        "models": [str(files / "b.s6")],
        "reference": str(files / "test.s6"),
        "computed": "",
    }


def test_a_killed_report_gives_one_line_and_keeps_the_results(arguments, edited, tmp_path, capfd):
    edited("report.opening()", "import os; os.kill(os.getpid(), 9)")
    done = command(*arguments)
    assert done.exit_code == 1
    assert re.fullmatch(r"Error: The process [^\n]* was killed[^\n]*\n", done.stderr + capfd.readouterr().err)
    assert visible(tmp_path / "out") == RESULTS


@pytest.mark.parametrize(
    "failing", ["kept('diagnosis', lambda: 1 / 0)", "display(type('Table', (), {'_repr_html_': lambda _: 1 / 0})())"]
)
def test_a_failed_figure_or_table_gives_its_reason_and_keeps_the_results(failing, arguments, edited, tmp_path, capfd):
    edited('kept(\\"diagnosis\\")', failing)
    done = command(*arguments)
    assert (done.exit_code, done.stderr) == (1, "Error: The report could not be drawn, for the reason above.\n")
    assert "ZeroDivisionError" in capfd.readouterr().err
    assert visible(tmp_path / "out") == RESULTS


def test_the_report_is_what_a_jupyter_kernel_gives_with_forks_or_without(arguments, tmp_path, monkeypatch):
    def shown(notebook):
        return [[output.data for output in cell.get("outputs", ())] for cell in notebook.cells]

    made = []
    for cores in ("1", "2"):
        monkeypatch.setenv("NUMBA_NUM_THREADS", cores)
        assert command(*arguments).exit_code == 0
        made.append({path.name: path.read_bytes() for path in tmp_path.glob("out/**/[!.]*.*")})
    assert made[0] == made[1]
    report = tmp_path / "out/report.ipynb"
    assert shown(execute.read(report)) == shown(execute.execute(report, {}))


def test_one_networks_report_runs_again_from_its_own_folder_and_ends_without_an_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("real.s6", "ours.s6")):
        mmdlab.write_graphs(generate("planar", 1 + seed, nodes=20, rng=seed), name)
    assert command("evaluate", "ours.s6", "--reference", "real.s6", "--out", "deep/out").exit_code == 0
    assert "How does each model stand" not in Path("deep/out/report.html").read_text(encoding="utf-8")
    notebook = execute.read(Path("deep/out/report.ipynb"))
    notebook.cells += execute.read(NOTEBOOKS / "evaluate.ipynb").cells[len(notebook.cells) :]
    NotebookClient(notebook, resources={"metadata": {"path": "deep/out"}}).execute()
    assert "error" not in [output.output_type for cell in notebook.cells for output in cell.get("outputs", ())]
    assert "one network" in execute.tagged(notebook, "opening")[0].outputs[0].data["text/plain"]


def test_a_mistyped_path_is_told_at_the_top_of_the_notebook():
    notebook = execute.read(NOTEBOOKS / "evaluate.ipynb")
    execute.tagged(notebook, "parameters")[0].source += "\nmodels, reference = 'a.pkl', 'typo.pkl'"
    with pytest.raises(CellExecutionError):
        NotebookClient(notebook).execute()
    assert "Cannot read typo.pkl" in execute.tagged(notebook, "opening")[0].outputs[0].data["text/html"]


@pytest.mark.parametrize("encoding", ["cp1252", "cp850"])
def test_a_windows_console_gets_all_the_text(encoding, arguments, calls, monkeypatch):
    monkeypatch.setattr(mmdlab.Evaluation, "__repr__", lambda _: "模 is better, as is é")
    done = CliRunner(charset=encoding).invoke(main, [*map(str, arguments), "--no-report"], catch_exceptions=False)
    assert done.stdout.startswith("\\u6a21 is better, as is é")


def test_one_set_can_be_read_in_its_own_way(arguments, calls, files, monkeypatch):
    seen = {}

    def read(path, *_, **given):
        seen[Path(path).stem] = given
        return mmdlab.read_graphs(path)

    monkeypatch.setattr(paths, "read", read)
    flags = ["--read", "a:b=1:threshold=0.5", "--read", "a:b=1:drop-isolated", "--read", "reference:weighted=False"]
    assert command(*arguments, f"a:b=1={files / 'a.s6'}", *flags, "--threshold", 2, "--no-report").exit_code == 0
    assert seen["a"] == {"threshold": 0.5, "drop_isolated": True}
    assert seen["b"] == {"threshold": 2}
    assert seen["test"] == {"threshold": 2, "weighted": False, "missing_graphs": "skip"}
    for wrong in ("b", "c:directed", "b:treshold=1", "b:threshold", "b:threshold=high", "train:directed"):
        done = command(*arguments, "--read", wrong, "--no-report")
        assert (done.exit_code, "--read" in done.stderr) == (2, True)


def test_a_remedy_is_also_spelled_as_a_flag():
    said = options.with_flags('In run/threshold=1 x, set threshold=0.5, blank_lines="skip" or weighted=False.')
    assert said == (
        'In run/threshold=1 x, set threshold=0.5 (--threshold 0.5), blank_lines="skip" (--blank-lines skip) or '
        "weighted=False (--no-weighted)."
    )


def test_the_validation_split_reaches_the_library_from_a_file_and_from_a_dataset(arguments, calls, files, monkeypatch):
    assert command(*arguments, "--no-report").exit_code == 0
    assert "val" not in calls["evaluate"]
    assert command(*arguments, "--no-report", "--val", files / "a.s6").exit_code == 0
    assert len(calls["evaluate"]["val"]) == 4
    splits = {name: replace(generate("tree", 5), origin=name) for name in ("train", "val", "test")}
    monkeypatch.setattr(mmdlab.datasets, "load", lambda _: SimpleNamespace(**splits))
    flags = ["--dataset", "tree", "--drop-isolated", "--no-report"]
    assert command(*arguments[:2], *arguments[4:], *flags).exit_code == 0
    assert [calls["evaluate"][name].origin for name in ("train", "val")] == ["train", "val"]
    assert command(*arguments[:2], *arguments[4:], *flags, "--val", files / "a.s6").exit_code == 2


@pytest.fixture
def calls(stored, monkeypatch):
    """The keywords that the command last gave to `read_graphs` and `evaluate`, which here do no work."""
    seen = {}
    result = mmdlab.Evaluation.load(stored / "evaluation_v1.json")
    monkeypatch.setattr(paths, "read_graphs", lambda _, **given: seen.update(read=given) or generate("tree", 4))
    monkeypatch.setattr(evaluate_files, "evaluate", lambda *_, **given: seen.update(evaluate=given) or result)
    return seen


@pytest.mark.parametrize("option", [*options.READING, *options.COMPARING], ids=lambda option: option.name)
def test_each_flag_reaches_the_library_under_a_name_that_it_takes(option, arguments, calls, tmp_path):
    step, function = ("read", mmdlab.read_graphs) if option in options.READING else ("evaluate", mmdlab.evaluate)
    text = getattr(option.type, "choices", ["7"])[-1]
    flag = [*option.opts, *option.secondary_opts][-1]
    assert command(*arguments, "--no-report").exit_code == 0
    assert option.name not in calls[step]
    assert command(*arguments, "--no-report", flag, *[text] * (not option.is_flag)).exit_code == 0
    expected = not option.secondary_opts if option.is_flag else option.type.convert(text, option, None)
    assert calls[step][option.name] == ([expected] if option.multiple else expected)
    assert option.name in inspect.signature(function).parameters
    assert visible(tmp_path / "out") == RESULTS


def test_the_notebook_has_no_parameter_that_the_command_lacks_and_the_same_defaults():
    defaults = execute.defaults_of(NOTEBOOKS / "evaluate.ipynb")
    assert defaults.keys() - {option.name for option in options.EVERY} == {"out", "computed"}
    for group, function in ((options.READING, mmdlab.read_graphs), (options.COMPARING, mmdlab.evaluate)):
        for name, value in options.given(defaults, group).items():
            assert value == inspect.signature(function).parameters[name].default


def test_a_users_descriptor_validity_rule_and_seed(arguments, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("my_measures.py").write_text(
        "def size(graphs):\n    return [[graph.number_of_edges()] for graph in graphs]\n"
        "def even(graph):\n    return graph.number_of_edges() % 2 == 0\n"
    )
    flags = ["--descriptor", "my_measures:size", "--validity", "my_measures:even", "--seed", 3, "--no-report"]
    assert command(*arguments, *flags).exit_code == 0
    result = mmdlab.Evaluation.load("out/results.json")
    assert "size" in set(result.scores.descriptor)
    assert result.summary.valid["b"] == pytest.approx((mmdlab.read_graphs(files / "b.s6").n_edges % 2 == 0).mean())
    assert result.settings["seed"] == 3


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"descriptor": "nowhere:f"}, "Cannot load nowhere:f: ModuleNotFoundError"),
        ({"descriptor": "size"}, "Write module:function"),
        ({"validity": "math:pi"}, "math:pi is not a function"),
        ({"seed": -1}, "seed must be a whole number of at least 0, not -1"),
        ({"models": "a.npz"}, 'There is no reference.* reference = "FILE" in a notebook'),
        ({"models": "a.npz", "reference": "runs\a.pkl"}, "a backslash starts an escape"),
        ({"reference": "a.npz"}, "There are no samples"),
        ({"models": "a.npz", "reference": "typo.pkl:test"}, "Cannot read typo.pkl:test.* Paths start from /"),
        (
            {"models": [generate("tree", 2)], "reference": NOTEBOOKS / "samples/community/test.s6"},
            "use mmdlab.evaluate",
        ),
    ],
)
def test_bad_parameters_get_a_short_message(parameters, message):
    with pytest.raises(mmdlab.InputError, match=message) as caught:
        mmdlab.report.evaluate_files(parameters)
    assert caught.value._render_traceback_() == [f"InputError: {caught.value}"]
