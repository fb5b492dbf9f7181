"""mmdlab replaces only what it wrote, never an input, and a run's files all at once."""

import json
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count, product
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import mmdlab
from mmdlab.cli import main
from mmdlab.jobs import evaluate_files, output
from mmdlab.report import evaluation_report, execute

EVALUATE = "evaluate a.s6 --reference test.s6 --out d"
REPORTS = ["report.html", "report.ipynb", "figures/verdict.pdf"]
NAMES = [*evaluate_files.RESULTS, *REPORTS]


def command(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def contents(folder="."):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


@pytest.fixture(autouse=True)
def work(stored, tmp_path_factory, monkeypatch):
    """The evaluations and notebook runs so far. Each gives other files than the last, and takes no time."""
    monkeypatch.chdir(tmp_path_factory.mktemp("work"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temp")))
    for name in ("a.s6", "test.s6"):
        mmdlab.write_graphs(mmdlab.datasets.generate("tree", 4, nodes=6), name)
    done = []

    def evaluate(*_, **given):
        done.append(given)
        result = mmdlab.Evaluation.load(stored / "evaluation_v2.json")
        result.warnings.append(f"Run {len(done)}.")
        return result

    def executed(path, _):
        done.append(path)
        return new_notebook(cells=[new_markdown_cell(f"# Run {len(done)}?")])

    monkeypatch.setattr(evaluate_files, "evaluate", evaluate)
    monkeypatch.setattr(execute, "execute", executed)
    monkeypatch.setattr(evaluation_report, "drawing_process", contextmanager(lambda: (yield "a process")))
    monkeypatch.setattr(evaluation_report, "report_files", lambda *_: dict.fromkeys(REPORTS, b"run %d" % len(done)))
    monkeypatch.setattr(mmdlab.report.Outcome, "_of", lambda *_: None)
    return done


@pytest.fixture
def refuses(work):
    def check(line, message):
        before, runs = contents(), len(work)
        done = command(line)
        assert (done.exit_code, len(work), contents()) == (2, runs, before)
        assert re.fullmatch(f"mmdlab: .*{message}.*\n", done.stderr)

    return check


@pytest.fixture
def released(stored):
    """What release 0.1.0 wrote: the folders sets and network, and a table in each format."""
    with tarfile.open(stored / "output_v0.tar.xz") as archive:
        archive.extractall(filter="data")


@pytest.mark.parametrize("flag", ["", "--no-report"])
@pytest.mark.parametrize("name", NAMES)
def test_a_users_own_file_is_refused_by_name(name, flag, refuses):
    Path("d", name).parent.mkdir(parents=True)
    Path("d", name).write_text("mine")
    refuses(f"{EVALUATE} {flag}", f"{name} .not on record")


def test_an_edited_file_is_refused_until_it_is_moved(refuses):
    assert command(EVALUATE).exit_code == 0
    for name in NAMES:
        Path("d", name).write_bytes(Path("d", name).read_bytes() + b" ")
        refuses(EVALUATE, f"{name} .changed since")
        Path("d", name).replace("d/mine")
    assert command(EVALUATE).exit_code == 0
    assert {*contents("d")} == {*NAMES, "mine", output.RECORD}


def test_a_second_run_says_what_it_replaces_and_removes_in_a_folder_that_was_moved():
    assert command(EVALUATE.replace(" d", " first")).stderr == ""
    shutil.copytree("first", "d")
    said = command(f"{EVALUATE} --no-report").stderr
    assert re.search("replaces table.tex, .*, and removes report.html, report.ipynb and figures/verdict.pdf", said)
    assert not Path("d/figures").exists()
    assert {*contents("d")} == {*evaluate_files.RESULTS, output.RECORD}
    assert mmdlab.Evaluation.load("d/results.json").warnings[-1] == "Run 2."


def test_the_notebooks_out_follows_the_same_rules(capsys):
    command(EVALUATE)
    parameters = {"models": "a.s6", "reference": "test.s6", "out": "d"}
    mmdlab.report.evaluate_files(parameters)
    assert "removes report.html, report.ipynb" in capsys.readouterr().out
    Path("d/report.html").write_text("mine")
    with pytest.raises(mmdlab.InputError, match=r"report\.html"):
        mmdlab.report.evaluate_files(parameters)


def test_an_input_is_never_replaced(refuses):
    command(EVALUATE)
    Path("soft").symlink_to("d/results.json")
    Path("hard").hardlink_to("d/results.json")
    spellings = ["d/results.json", "d/../d/results.json", "d/results.json:test", "soft", "hard"]
    for role, path in product(["Ours=", "--train ", "--val ", "--calibration "], spellings):
        refuses(f"{EVALUATE} {role}{path}", "results.json is an input")


@pytest.mark.parametrize("out", ["samples", "samples/deep/er", "link"])
def test_nothing_is_written_in_a_folder_that_is_an_input(out, refuses):
    Path("samples").mkdir()
    Path("link").symlink_to("samples")
    refuses(f"evaluate samples --reference test.s6 --out {out}", "samples is an input")
    refuses(f"run 01 -p graphs samples --out {out}", "samples is an input")
    assert not any(Path("samples").iterdir())


def test_the_folders_own_calibration_and_encoder_are_used_and_left_alone(stored):
    pytest.importorskip("torch_geometric")
    shutil.copy(stored / "encoder_v1.safetensors", "mine.safetensors")
    command(f"{EVALUATE} --features mine.safetensors")
    inputs = [Path("d/calibration.json"), Path("d/mine.safetensors")]
    before = [(path.stat().st_ino, path.stat().st_mtime_ns) for path in inputs]
    assert command(f"{EVALUATE} --calibration {inputs[0]} --features {inputs[1]}").exit_code == 0
    assert [(path.stat().st_ino, path.stat().st_mtime_ns) for path in inputs] == before
    assert command(EVALUATE).exit_code == 0
    assert inputs[1].exists()


def test_links_folders_and_files_in_the_way_are_refused(refuses):
    command(EVALUATE)
    Path("d/table.tex").rename("paper.tex")
    Path("d/table.tex").symlink_to("../paper.tex")
    refuses(EVALUATE, "table.tex")
    Path("e/scores.csv").mkdir(parents=True)
    refuses(EVALUATE.replace(" d", " e"), "scores.csv")
    refuses(EVALUATE.replace(" d", " paper.tex"), "Cannot write paper.tex")


def test_one_line_adds_a_file_in_a_sub_folder(monkeypatch, refuses):
    monkeypatch.setitem(evaluate_files.RESULTS, "figures/a.pdf", lambda result: result.warnings[-1])
    command(EVALUATE)
    Path("d/figures/mine.pdf").write_text("mine")
    command(EVALUATE)
    assert contents("d/figures") == {"verdict.pdf": b"run 2", "a.pdf": b"Run 2.", "mine.pdf": b"mine"}
    Path("d/figures/a.pdf").write_text("edited")
    refuses(EVALUATE, "figures/a.pdf")


def test_a_failed_report_loses_neither_the_last_run_nor_the_new_results(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    command(EVALUATE)
    before = contents("d")
    monkeypatch.setattr(evaluation_report, "report_files", interrupted)
    aside = re.search(r"are in (.*)\.\n", command(EVALUATE).stderr)[1]
    assert contents("d") == before
    assert mmdlab.Evaluation.load(Path(aside, "results.json")).warnings[-1] == "Run 2."


def test_a_file_that_comes_during_the_work_is_kept_and_so_are_the_results(monkeypatch):
    evaluate = evaluate_files.evaluate
    monkeypatch.setattr(
        evaluate_files, "evaluate", lambda *_, **k: Path("d/table.tex").write_text("mine") and evaluate()
    )
    done = command(f"{EVALUATE} --no-report")
    assert (done.exit_code, contents("d")) == (2, {"table.tex": b"mine"})
    assert Path(re.search(r"are in (.*)\.\n", done.stderr)[1], "results.json").exists()


def run_of(word):
    return {name: word.encode() for name in ("a", "b", "sub/c")}


def folder(name="d"):
    return output.Output(Path(name), "table", [])


@pytest.mark.parametrize("error", [PermissionError(13, "Open elsewhere"), SystemExit()])
@pytest.mark.parametrize("lasting", [False, True])
def test_a_failure_at_any_move_loses_and_mixes_nothing(error, lasting, monkeypatch):
    replace = Path.replace
    for step in count():
        folder(name := f"d{step}").put(run_of("old"))
        before, calls = contents(name), count()

        def failing(source, target, step=step, calls=calls):
            if (call := next(calls)) == step or (lasting and call > step):
                raise error
            return replace(source, target)

        with monkeypatch.context() as patch, suppress(mmdlab.InputError, SystemExit):
            patch.setattr(Path, "replace", failing)
            folder(name).put(run_of("new"))
            break
        after = contents(name)
        assert after == before or lasting
        assert len({after[each] for each in run_of("") if each in after}) <= 1
        assert [*after.values()].count(b"old") == 3
        folder(name).put(run_of("next"))
    assert step > 8
    assert contents(name).items() >= run_of("new").items()


def test_runs_at_the_same_time_leave_one_runs_files():
    def run(number):
        folder().claim(run_of(""))
        folder().put(run_of(str(number)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(24)))
    left = contents("d")
    assert left.keys() == {*run_of(""), output.RECORD}
    assert len({left[name] for name in run_of("")}) == 1
    assert folder().claim(run_of("")) == [*run_of("")]


def test_a_dead_runs_lock_is_moved_aside_with_what_it_holds(monkeypatch):
    monkeypatch.setattr(output, "PATIENCE", 0)
    Path("d", output.LOCK).mkdir(parents=True)
    Path("d", output.LOCK, "a").write_text("old")
    folder().put(run_of("new"))
    assert [path.read_text() for path in Path("d").glob(".mmdlab-interrupted-*/a")] == ["old"]


def test_the_first_version_of_the_record_opens(stored, refuses):
    Path("d").mkdir()
    Path("d/table.tex").write_bytes(b"written")
    shutil.copy(stored / "output_v1.json", Path("d", output.RECORD))
    assert command(EVALUATE).exit_code == 0
    Path("d", output.RECORD).write_text("{")
    refuses(EVALUATE, "damaged .* Delete it")


@pytest.mark.parametrize("name", ["sets", "network"])
@pytest.mark.parametrize("reported", [True, False])
def test_a_released_versions_folder_counts_as_its_own_and_a_copy_is_kept(name, reported, released):
    Path(name).rename("d")
    for report in () if reported else REPORTS[:2]:
        Path("d", report).unlink()
    before = contents("d")
    done = command(EVALUATE)
    assert done.exit_code == 0
    assert ".mmdlab-earlier-" in done.stderr
    (kept,) = Path("d").glob(".mmdlab-earlier-*.zip")
    with zipfile.ZipFile(kept) as archive:
        assert {each: archive.read(each) for each in archive.namelist()} == before
    assert {*contents("d")} == {*NAMES, output.RECORD, kept.name}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("table.tex", "Degree", "Deg."),
        ("table.tex", r"(?s).+", r"\\begin{tabular}{l}mine\\end{tabular}"),
        ("scores.csv", ",degree,", ",deg,"),
        ("calibration.json", '"degree"', '"deg"'),
        ("report.html", r"(?s).+", "<html>mine</html>"),
        ("report.ipynb", '"name": "python"', '"name": "python", "version": "3.12"'),
    ],
)
def test_a_users_file_in_a_released_versions_folder_is_refused(name, old, new, released, refuses):
    path = Path("sets").rename("d") / name
    path.write_text(re.sub(old, new, path.read_text(encoding="utf-8")), encoding="utf-8")
    refuses(EVALUATE, f"holds {name} .not on record.\\. ")


def test_a_result_that_the_user_saved_is_refused(stored, refuses):
    saved = json.loads((stored / "evaluation_v2.json").read_bytes())
    saved["settings"]["versions"]["mmdlab"] = "0.2.0"
    Path("d").mkdir()
    Path("d/results.json").write_text(json.dumps(saved))
    refuses(EVALUATE, "results.json")


@pytest.mark.parametrize(("name", "start"), [("t.tex", "%"), ("t.MD", "|"), ("t.html", "<!DOC"), ("t.csv", "dataset")])
def test_table_writes_the_format_of_the_suffix_over_its_own_tables_alone(name, start, released, refuses):
    for _ in range(2):
        assert command(f"table sets --out {name}").exit_code == 0
    assert Path(name).read_text(encoding="utf-8").startswith(start)
    os.truncate(name, 20)
    refuses(f"table sets --out {name}", name)
    shutil.copy(name, f"mine{name}")
    refuses(f"table sets --out mine{name}", name)


def test_table_refuses_its_inputs_and_unknown_suffixes(released, refuses):
    for name in ("t.txt", "t", "sets/results.json"):
        refuses(f"table sets --out {name}", "End the name with one of: .tex, .md")
    Path("link.tex").symlink_to("sets/results.json")
    refuses("table sets --out link.tex", "")
    shutil.copy("sets/results.json", "saved.tex")
    refuses("table saved.tex --out saved.tex", "is an input")
    Path("q.csv").write_text("dataset,model,source,degree\nsets,Theirs,Some paper,0.5\n")
    refuses("table sets --quoted q.csv --out q.csv", "is an input")
    assert "Theirs" in command("table sets --quoted q.csv").stdout


def test_another_command_replaces_no_part_of_an_evaluation_but_its_table(refuses):
    command(EVALUATE)
    nbformat.write(new_notebook(), "report.ipynb")
    for line in ("table d --out d/scores.csv", "table d --out d/report.html", "run report.ipynb --out d"):
        refuses(line, "from mmdlab evaluate")
    assert command("table d --columns degree --out d/table.tex").exit_code == 0
    assert command(EVALUATE).exit_code == 0


def test_run_replaces_its_own_pages_alone_and_never_a_notebook_that_it_runs(refuses):
    cell = new_code_cell('data = ""', metadata={"tags": ["parameters"]})
    nbformat.write(new_notebook(cells=[cell]), "mine.ipynb")
    refuses("run mine.ipynb --out .", "mine.ipynb is an input")
    for _ in range(2):
        assert command("run mine.ipynb --out d").exit_code == 0
    assert "Run 2?" in Path("d/mine.html").read_text(encoding="utf-8")
    refuses("run d/mine.ipynb --out d", "mine.ipynb is an input")
    refuses("run mine.ipynb -p data d/mine.html --out d", "mine.html is an input")
    for name in ("index.html", "05_selection.ipynb", "05_selection.png"):
        Path("d", name).write_text("mine")
        refuses("run --out d", name)
        Path("d", name).unlink()


def test_run_takes_the_committed_reports_for_its_own():
    shutil.copytree(Path(__file__).parents[2] / "reports", "reports")
    assert command("run --out reports").exit_code == 0
    assert "Run 1?" in Path("reports/index.html").read_text(encoding="utf-8")
