"""The `mmdlab` command."""

import atexit
import gc
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
import yaml

from .._utils.errors import InputError
from .._utils.files import check_writable
from .._utils.version import __version__
from . import options


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"mmdlab: {error}", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def main() -> None:
    """Which graph generative model is really better, and why."""
    # Imports and compiled code leave a million lasting objects. Walking them for garbage took a seventh of the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@main.command(params=[*options.EVERY])
@click.option("--out", default="out", metavar="DIR", show_default=True, help="Where the report and results go.")
@click.option("--no-report", is_flag=True, help="Store and print the results, and draw nothing.")
def evaluate(out: str, no_report: bool, **values: Any) -> None:
    """Compare models' samples with real graphs, and write a report.

    Repeat a NAME to give several runs of one model. With no files, runs the built-in example.
    """
    from .kernel import kernel

    folder, given = Path(out).expanduser(), options.given(values, options.EVERY)
    with nullcontext() if no_report else kernel("mmdlab.report.display", "mmdlab.report.outcome") as manager:
        from .job import compute

        result, *graphs = compute(given | {"out": folder})
        click.echo(f"{result!r}\n\nResults: {folder / 'results.json'}")
        if manager is None:
            return
        from .execute import render
        from .export import export
        from .outcome import Outcome

        with tempfile.TemporaryDirectory() as scratch:
            Outcome._of(result, *graphs)._hand_over(Path(scratch))  # type: ignore[arg-type]
            notebook = render(given, Path(scratch), manager)
    beside = ("table.tex", "scores.csv", "results.json", "calibration.json", "report.ipynb")
    absent = "calibration.json" if result.calibration is None else None
    export(notebook, folder / "report", {name: name for name in beside if name != absent})
    click.echo(f"Report: {folder / 'report.html'}")


@main.command()
@click.argument("folders", nargs=-1, required=True, metavar="[NAME=]DIR...")
@click.option("--out", metavar="FILE", help="Write LaTeX here; or HTML or CSV, if the name ends in .html or .csv.")
@click.option("--columns", multiple=True, metavar="A,B,...", help="Such as degree,ratio,vun, in place of the usual.")
def table(folders: tuple[str, ...], out: str | None, columns: tuple[str, ...]) -> None:
    """Make a paper's table from the folders of `mmdlab evaluate`, one for each dataset."""
    from . import tabulate

    made = tabulate.from_folders(folders, columns)
    if out:
        tabulate.write(made, out)
    click.echo(f"{made!r}\n\nTable: {out}" if out else repr(made))


def _parameter_file(path: Path) -> dict[str, Any]:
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
    from .execute import defaults_of, execute, find, suite
    from .export import export, export_index, neighbours
    from .parameters import check_names, checked

    given = {name: value for file in files for name, value in _parameter_file(file).items()} | dict(pairs)
    defaults = {path: defaults_of(path) for path in [*map(find, notebooks)] or suite()}
    check_names(given, {name: None for names in defaults.values() for name in names})
    if len({path.stem for path in defaults}) < len(defaults):
        raise InputError("Two of the notebooks share a name, so their reports would too. Run them one at a time.")
    jobs = {path: checked({k: v for k, v in given.items() if k in saved}, saved) for path, saved in defaults.items()}
    folder = Path(out).expanduser()
    check_writable(folder)
    coming = {f"{path.stem}.html" for path in jobs} | (set() if notebooks else {"index.html"})
    for path, parameters in jobs.items():
        saved = {name: value for name, value in defaults[path].items() if name not in parameters}
        for source, values in (("given", parameters), ("saved in the notebook", saved)):
            said = ", ".join(f"{name} = {value!r}" for name, value in values.items())
            click.echo(f"{path.name}, parameters {source}: {said or 'none'}")
        export(execute(path, parameters), folder / path.stem, neighbours(folder / path.stem, coming), coming)
        click.echo(folder / f"{path.stem}.html")
    if not notebooks:
        export_index([folder / path.name for path in jobs], folder / "index.html")
        click.echo(folder / "index.html")


@main.command(params=[*options.READING])
@click.argument("file", metavar="FILE[:SPLIT]")
def inspect(file: str, **values: Any) -> None:
    """Show what a graph file holds, and what was cleaned on reading it."""
    from ..io import describe_file

    click.echo(describe_file(file, **options.given(values, options.READING)))
