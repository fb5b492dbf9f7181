"""The `mmdlab` command."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import yaml

from .._utils.errors import InputError
from .._utils.files import NOTEBOOKS, replacing
from .._utils.version import __version__
from ..metrics.protocols import PROTOCOLS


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


def _reading_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--symmetrize", is_flag=True, default=None, help="Read one-way arcs as edges."),
        click.option("--threshold", type=float, help="Matrix entries above this are edges."),
        click.option("--drop-isolated", is_flag=True, default=None, help="Drop nodes with no edge, such as padding."),
        click.option("--largest-component", is_flag=True, default=None, help="Keep each graph's largest component."),
        click.option("--node-label", metavar="NAME", help="The attribute that holds node labels."),
        click.option("--edge-label", metavar="NAME", help="The attribute that holds edge labels."),
        click.option("--max-nodes", type=int, help="Raise the limit on nodes in one graph."),
        click.option("--max-edges", type=int, help="Raise the limit on edges in one file."),
        click.option("--max-bytes", type=int, help="Raise the limit on a file's decompressed size."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != ()}


def _check_writable(folder: Path) -> None:
    """Before the long work, not after it."""
    with replacing(folder / ".mmdlab") as scratch:
        scratch.touch()
    (folder / ".mmdlab").unlink(missing_ok=True)


@main.command()
@click.argument("models", nargs=-1, metavar="[[NAME=]FILE]...")
@click.option("--reference", metavar="FILE[:SPLIT]", help="The real test graphs.")
@click.option(
    "--train", metavar="FILE[:SPLIT]", help="The training graphs: they set the kernels, baseline and novelty."
)
@click.option("--out", default="out", metavar="DIR", show_default=True, help="Where the report and results go.")
@click.option(
    "--protocol", type=click.Choice(PROTOCOLS, case_sensitive=False), help="Add published scores to the table."
)
@click.option("--calibration", metavar="FILE", help="Reuse a saved calibration.json.")
@click.option("--features", multiple=True, metavar="NAME", help="Add graphcl, infograph, random or a saved encoder.")
@click.option("--validity", metavar="RULE", help="auto (the default), none, planar, tree, lobster, grid or sbm.")
@click.option("--labels/--no-labels", default=None, help="Whether node and edge labels count; by default they do.")
@click.option("--seed", type=int, help="Seeds every random step; 0 by default.")
@_reading_options
def evaluate(out: str, **options: Any) -> None:
    """Compare models' samples with real graphs, and write a report.

    Repeat a NAME to give several runs of one model. With no files, runs the built-in example.
    """
    from .execute import execute, tagged
    from .export import export

    folder = Path(out).expanduser()
    _check_writable(folder)
    notebook = execute(NOTEBOOKS / "evaluate.ipynb", _given(options) | {"out": str(folder)})
    export(notebook, folder / "report")
    (summary,) = tagged(notebook, "summary")
    click.echo(f"{summary.outputs[-1].data['text/plain']}\n\nReport: {folder / 'report.html'}")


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
    from .execute import checked_parameters, defaults_of, execute, find, suite
    from .export import export, export_index
    from .parameters import check_names

    given = {name: value for file in files for name, value in _parameter_file(file).items()} | dict(pairs)
    defaults = {path: defaults_of(path) for path in [*map(find, notebooks)] or suite()}
    check_names(given, {name: None for names in defaults.values() for name in names})
    if len({path.stem for path in defaults}) < len(defaults):
        raise InputError("Two of the notebooks share a name, so their reports would too. Run them one at a time.")
    jobs = {
        path: checked_parameters(path, {k: v for k, v in given.items() if k in names})
        for path, names in defaults.items()
    }
    folder = Path(out).expanduser()
    _check_writable(folder)
    for path, parameters in jobs.items():
        export(execute(path, parameters), folder / path.stem)
        click.echo(folder / f"{path.stem}.html")
    if not notebooks:
        export_index([folder / path.name for path in jobs], folder / "index.html")
        click.echo(folder / "index.html")


@main.command()
@click.argument("file", metavar="FILE[:SPLIT]")
@_reading_options
def inspect(file: str, **options: Any) -> None:
    """Show what a graph file holds, and what was cleaned on reading it."""
    from ..io import describe_file

    click.echo(describe_file(file, **_given(options)))
