"""The `mmdlab` command."""

import atexit
import codecs
import gc
import io
import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from ._utils.errors import InputError
from ._utils.version import __version__
from .jobs import options

SPELLED = {"±": "+-", "²": "^2", "×": "x", "†": "+"}

_tell = partial(click.echo, err=True)


def _spelled(error: Any) -> tuple[str, int]:
    """What is printed for a character that the stream's encoding lacks, as cp1252 on Windows lacks most."""
    char = error.object[error.start]
    return SPELLED.get(char, ascii(char)[1:-1]), error.start + 1


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            _tell(f"mmdlab: {options.with_flags(str(error))}")
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def main() -> None:
    """Which graph generative model is really better, and why."""
    # Imports and compiled code leave a million lasting objects. Walking them for garbage took a seventh of the time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    codecs.register_error("mmdlab.spelled", _spelled)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="mmdlab.spelled")


@main.command(params=[*options.EVERY])
@click.option("--out", default="out", metavar="DIR", show_default=True, help="Where the report and results go.")
@click.option("--no-report", is_flag=True, help="Store and print the results, and draw nothing.")
def evaluate(out: str, no_report: bool, **values: Any) -> None:
    """Compare models' samples with real graphs, and write a report.

    Repeat a NAME to give several runs of one model. With no files, runs the built-in example.
    """
    # OpenBLAS's idle threads would spin for a tenth of a second after each start, on cores that have other work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    from .report import evaluation_report

    with ExitStack() as stack:
        drawing = None if no_report else stack.enter_context(evaluation_report.drawing_process())
        from .jobs.named_graphs import read_ahead  # other cores get their work before this one imports the rest

        read = stack.enter_context(read_ahead(values))
        from .jobs.evaluate_files import Job
        from .jobs.output import set_aside

        job = Job(values | {"out": Path(out)}, reporting=not no_report)
        computed = job.compute(_tell, read)
        files, output = job.files(computed), job.output
        assert output
        # An earlier run stays whole until this one is. Where there is none, the results need not wait for the report.
        waiting = not no_report and any((output.folder / name).exists() for name in files)
        if not waiting:
            output.put(files)
        try:
            click.echo(repr(computed.result))
            if drawing:
                stored = [name for name, content in files.items() if content]
                files = {**files, **evaluation_report.report_files(computed, job.parameters(), stored, drawing)}
        except BaseException:
            if waiting:
                _tell(f"There is no new report, so {output.folder} is as it was. {set_aside(files)}")
            raise
    if drawing:
        output.put(files)
    report = f"\nReport: {output.folder / 'report.html'}" if drawing else ""
    click.echo(f"\nResults: {output.folder / 'results.json'}{report}")


@main.command()
@click.argument("folders", nargs=-1, required=True, metavar="[NAME=]DIR...")
@click.option("--out", metavar="FILE", help="Write the table here. The name ends in .tex, .md, .html or .csv.")
@click.option("--columns", multiple=True, metavar="A,B,...", help="Such as degree,ratio,vun, in place of the usual.")
@click.option("--quoted", metavar="FILE", help="A CSV file of numbers from other papers, to add as rows.")
def table(folders: tuple[str, ...], out: str | None, columns: tuple[str, ...], quoted: str | None) -> None:
    """Make a paper's table from the folders of `mmdlab evaluate`, one for each dataset."""
    from .jobs.join_results import join_results

    made = join_results(folders, columns, quoted, out, _tell)
    click.echo(f"{made!r}\n\nTable: {out}" if out else repr(made))


def _parameter_file(path: Path) -> dict[str, Any]:
    import yaml

    try:
        content = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} does not map names to values. Write one `name: value` a line.")
    return content


@main.command()
@click.argument("notebooks", nargs=-1)
@click.option("-p", "pairs", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a parameter.")
@click.option(
    "-f",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A YAML file of parameters.",
)
@click.option("--out", default="out", metavar="DIR", show_default=True, help="Where the notebooks and reports go.")
def run(notebooks: tuple[str, ...], pairs: tuple[tuple[str, str], ...], files: tuple[Path, ...], out: str) -> None:
    """Execute notebooks through papermill and export them as HTML.

    Name each by its path, or by the start of its name in the suite (02). With none, runs the whole suite.
    """
    from .jobs.output import Output
    from .jobs.paths import sources_of_notebook
    from .report.execute import defaults_of, execute, find, suite
    from .report.export import export, neighbours
    from .report.parameters import check_names, checked
    from .report.site import index

    given = {name: value for file in files for name, value in _parameter_file(file).items()} | dict(pairs)
    defaults = {path: defaults_of(path) for path in [*map(find, notebooks)] or suite()}
    check_names(given, {name: None for names in defaults.values() for name in names})
    if len({path.stem for path in defaults}) < len(defaults):
        raise InputError("Two of the notebooks share a name, so their reports would too. Run them one at a time.")
    jobs = {path: checked({k: v for k, v in given.items() if k in saved}, saved) for path, saved in defaults.items()}
    read = [source for path in jobs for source in sources_of_notebook(defaults[path] | jobs[path])]
    output = Output(Path(out).expanduser(), "run", [*jobs, *files, *read])
    names = [f"{path.stem}{suffix}" for path in jobs for suffix in (".html", ".ipynb")]
    names += [] if notebooks else ["index.html", *(f"{path.stem}.png" for path in jobs)]
    if earlier := output.claim(names):
        _tell(output.notice(earlier))
    beside = {*names, *(path.name for path in output.folder.iterdir())}
    for path, parameters in jobs.items():
        saved = {name: value for name, value in defaults[path].items() if name not in parameters}
        for source, values in (("given", parameters), ("saved in the notebook", saved)):
            said = ", ".join(f"{name} = {value!r}" for name, value in values.items())
            click.echo(f"{path.name}, parameters {source}: {said or 'none'}")
        output.put(export(execute(path, parameters), path.stem, neighbours(path.stem, beside), beside))
        click.echo(output.folder / f"{path.stem}.html")
    if not notebooks:
        output.put({name: content for name, content in index(output.folder).items() if name in names})
        click.echo(output.folder / "index.html")


@main.command(params=[*options.READING])
@click.argument("file", metavar="FILE[:SPLIT]")
def inspect(file: str, **values: Any) -> None:
    """Show what a graph file holds, and what was cleaned on reading it."""
    from .io import describe_file

    click.echo(describe_file(file, **options.given(values, options.READING)))
