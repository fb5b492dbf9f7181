"""The notebooks as a reader meets them: committed with outputs, checked by nbval, and run on other graphs."""

import ast
import importlib
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pytest

import mmdlab
from mmdlab.report.execute import defaults_of, execute, find, suite
from mmdlab.report.notebook import read, tagged

NOTEBOOKS = suite()
TUTORIALS = ["01", "03", "04", "05", "06"]
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(cells):
    return [output for cell in cells for output in cell.get("outputs", ())]


def text(cells):
    return "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs(cells))


def figures(cells):
    return sum("image/png" in output.get("data", ()) for output in outputs(cells))


def finding(notebook):
    return tagged(notebook, "opening")[0].outputs[0].data["text/plain"]


def test_the_suite_is_numbered_without_gaps():
    numbers = [int(path.name[:2]) for path in NOTEBOOKS if path.name[0].isdigit()]
    assert len(numbers) >= 6
    assert numbers == list(range(1, len(numbers) + 1))


@every_notebook
def test_the_title_is_a_question(path):
    first = read(path).cells[0]
    assert first.cell_type == "markdown"
    assert re.fullmatch(r"# .+\?", first.source.splitlines()[0])


@every_notebook
def test_one_parameters_cell_holds_only_literals(path):
    notebook = read(path)
    (cell,) = tagged(notebook, "parameters")
    for statement in ast.parse(cell.source).body:
        assert isinstance(statement, ast.Assign)
        ast.literal_eval(statement.value)
    assert list(papermill.inspect_notebook(str(path))) == list(defaults_of(path))
    assert not tagged(notebook, "injected-parameters"), "it was committed from a run with other parameters"


def test_a_parameter_has_one_type_throughout():
    """`mmdlab run -p` gives a value to every notebook that has the name."""
    types = {}
    for path in NOTEBOOKS:
        for name, default in defaults_of(path).items():
            types.setdefault(name, set()).add(type(default))
    assert {name: found for name, found in types.items() if len(found) > 1} == {}


@every_notebook
def test_it_is_committed_after_one_clean_run(path):
    cells = [cell for cell in read(path).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert [o for o in outputs(cells) if o.output_type == "error" or o.get("name") == "stderr"] == []


@every_notebook
def test_it_holds_no_local_path(path):
    content = re.sub(r'"image/png": "[^"]*"', "", path.read_text(encoding="utf-8"))
    local = r"(?<![\w.~])/(?:home|Users|root|tmp|work|var|opt|usr|mnt)/|\b[A-Z]:\\\\\w|site-packages"
    assert re.findall(local, content) == []


@every_notebook
def test_it_opens_with_its_finding_and_its_key_figure(path):
    cells = read(path).cells
    (opening,) = tagged(read(path), "opening")
    assert not outputs(cells[: cells.index(opening)])
    assert cells.index(opening) <= 3
    assert 'class="finding"' in opening.outputs[0].data["text/html"]
    assert figures([opening]) == 1


def private_imports(source):
    """What the code imports from mmdlab by a path on which some name is not in its parent's `__all__`."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for dotted in (".".join(filter(None, [getattr(node, "module", ""), each.name])) for each in node.names):
                parent, *names = dotted.split(".")
                for name in names if parent == "mmdlab" else []:
                    module = importlib.import_module(parent)
                    if name not in (dir(mmdlab) if module is mmdlab else getattr(module, "__all__", ())):
                        found.append(dotted)
                        break
                    parent += f".{name}"
    return found


def test_private_imports_are_recognised():
    assert private_imports("from mmdlab._utils.errors import check_count; import mmdlab.report.export") == [
        "mmdlab._utils.errors.check_count",
        "mmdlab.report.export",
    ]
    assert private_imports("from mmdlab.mmd import estimator, mmd2; import numpy._core") == ["mmdlab.mmd.estimator"]


@pytest.mark.parametrize("path", [*NOTEBOOKS, *NOTEBOOKS[0].parent.glob("*/*.ipynb")], ids=lambda path: path.stem)
def test_it_imports_public_names_only(path):
    assert private_imports("\n".join(cell.source for cell in read(path).cells if cell.cell_type == "code")) == []


@every_notebook
def test_its_links_lead_to_notebooks(path):
    prose = "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")
    assert [link for link in re.findall(r"\]\((\S+?\.ipynb)", prose) if not (path.parent / link).exists()] == []


def run(name, **parameters):
    """Execute with other parameters, and check that a new finding was computed and drawn."""
    notebook = execute(find(name), parameters)
    assert finding(notebook) != finding(read(find(name)))
    assert figures(tagged(notebook, "opening")) == 1
    assert not re.search(r"\b(nan|inf)\b", text(notebook.cells))
    return notebook


@pytest.mark.parametrize("name", [TUTORIALS[0], *(pytest.param(n, marks=pytest.mark.slow) for n in TUTORIALS[1:])])
def test_a_tutorial_runs_on_a_users_graphs(name, tmp_path):
    """Trees are a hard case: all have the same clustering histogram."""
    file = tmp_path / "my trees.npz"
    mmdlab.write_graphs(mmdlab.datasets.generate("tree", 41, nodes=(8, 14), rng=5), file)
    said = text(run(name, graphs=str(file), count=12, seed=3).cells)
    assert "a perfect model scores 0 " not in said


@pytest.mark.slow
def test_the_verdict_notebook_runs_on_a_users_graphs(tmp_path):
    mmdlab.write_graphs(mmdlab.datasets.generate("planar", 90, nodes=(8, 14), rng=5), tmp_path / "tree.npz")
    notebook = run("07", families=["tree"], graphs=str(tmp_path / "tree.npz"), count=12, trials=3, seed=3)
    assert "your tree" in text(notebook.cells)


def test_too_few_graphs_are_refused(tmp_path):
    mmdlab.write_graphs(mmdlab.datasets.generate("tree", 3, nodes=8), tmp_path / "few.npz")
    with pytest.raises(mmdlab.InputError, match=r"has 3 graph.*Add graphs"):
        execute(find("01"), {"graphs": str(tmp_path / "few.npz")})


@pytest.mark.slow
def test_the_ranking_notebook_runs_on_a_users_models(tmp_path):
    def saved(name, graphs):
        mmdlab.write_graphs(graphs, tmp_path / f"{name}.npz")
        return str(tmp_path / f"{name}.npz")

    real = mmdlab.datasets.generate("planar", 120, nodes=16, rng=5)
    good, bad = real[60:90], mmdlab.perturb(real[90:], "rewire_edges", 0.5)
    notebook = run(
        "02",
        models=[f"_$good$={saved('good', good)}", saved("bad", bad)],
        reference=saved("test", real[:30]),
        train=saved("train", real[30:60]),
        count=24,
        seed=3,
    )
    assert "Prefer _$good$" in text(notebook.cells)
    assert "re-implementations" not in text(notebook.cells)


@pytest.mark.slow
def test_the_ranking_notebook_runs_on_graphrnn_checkpoints(data: Path):
    models = {f"epoch {n}": str(data / f"samples/graphrnn_ego_small_epoch{n}.dat") for n in (100, 500, 3000)}
    notebook = run("02", models=models, reference=str(data / "reference/ego_small.dat"), count=40)
    assert "40 samples from each of epoch 100, epoch 500 and epoch 3000" in text(notebook.cells)
    assert re.search(r"\d of 3 models can be ranked first", finding(notebook))


def test_nbval_fails_on_one_wrong_figure(tmp_path):
    notebook = read(find("04"))
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    last = next(i for i, cell in enumerate(cells) if "-0.1585" in text([cell]))
    notebook.cells = cells[: last + 1]
    (output,) = cells[last].outputs
    output.data = {kind: content.replace("-0.1585", "-0.1586") for kind, content in output.data.items()}
    nbformat.write(notebook, tmp_path / "wrong.ipynb")

    command = [sys.executable, "-m", "pytest", "-q", "--nbval-lax", "--nbval-current-env", "wrong.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert f"1 failed, {last} passed" in done.stdout
    assert "-0.1585" in done.stdout and "-0.1586" in done.stdout
