"""Running a notebook with checked parameters through papermill."""

import base64
import io
import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import nbformat
import papermill
from jupyter_client.manager import KernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from PIL import Image

from .._utils.errors import InputError
from .._utils.files import NOTEBOOKS
from .._utils.progress import watched
from .jupyter_kernel import kernel
from .parameters import checked, literals
from .png import with_palette

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
FOLDED = {"hide-input", "remove-input"}

logging.getLogger("papermill").addHandler(logging.NullHandler())  # what it logs of a failure, `execute` says itself


def suite() -> list[Path]:
    return sorted(NOTEBOOKS.glob("*.ipynb"))


def find(name: str) -> Path:
    """A notebook by its path, or one of the suite by the start of its name."""
    if Path(name).is_file():
        return Path(name)
    start = Path(name).as_posix().removeprefix("notebooks/")
    matches = [path for path in suite() if path.name.startswith(start)]
    if len(matches) != 1:
        raise InputError(
            f"No one notebook is named {name}. Give a path, or one of: {', '.join(p.stem for p in suite())}."
        )
    return matches[0]


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a Jupyter notebook. Give an .ipynb file.") from error


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def defaults_of(path: Path) -> dict[str, Any]:
    try:
        return next((literals(cell.source) for cell in tagged(read(path), "parameters")), {})
    except SyntaxError as error:
        raise InputError(f"The parameters cell of {path} is not plain Python. Keep only assignments in it.") from error


def execute(path: Path, parameters: Mapping[str, Any]) -> NotebookNode:
    """The notebook in this file, executed with these parameters."""
    parameters = checked(parameters, defaults_of(path))
    with kernel() as manager:
        notebook = tidied(_run(read(path), path.stem, parameters, manager))
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    for data in shown:
        if "image/png" in data:
            data["image/png"] = with_palette(Image.open(io.BytesIO(base64.b64decode(data["image/png"]))))
    return notebook


def _cut_at_exit(notebook: NotebookNode) -> None:
    """The rest does not apply after `skip_cells`, or after SystemExit, at which papermill stops without an error."""
    for number, cell in enumerate(notebook.cells):
        outputs = cell.get("outputs", ())
        ends = [o for o in outputs if o.get("ename") == "SystemExit" or "skips_cells" in o.get("metadata", ())]
        if ends:
            cell.outputs = [each for each in outputs if each not in ends]
            notebook.cells = notebook.cells[: number + 1]
            return


def _run(notebook: NotebookNode, name: str, parameters: Mapping[str, Any], manager: KernelManager) -> NotebookNode:
    try:
        return papermill.execute_notebook(
            notebook,
            None,
            parameters,
            kernel_name="python3",
            language="python",
            km=manager,
            progress_bar={"desc": name, "leave": False, "position": 1} if watched() else False,
            stderr_file=sys.stderr,
        )
    except DeadKernelError as error:
        raise click.ClickException(f"The kernel that ran {name} was killed, perhaps for lack of memory.") from error
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:  # of an exception in the kernel, only text comes back
            raise InputError(error.evalue) from error
        if error.ename == ModuleNotFoundError.__name__:
            remedy = "Install it. The notebooks on learned features need mmdlab's extra: pip install '.[learned]'."
            raise InputError(f"{name} cannot run: {error.evalue}. {remedy}") from error
        raise


def tidied(notebook: NotebookNode) -> NotebookNode:
    """An executed notebook without timestamps, local paths in its metadata, or what went to the terminal."""
    _cut_at_exit(notebook)
    notebook.metadata = NotebookNode(kernelspec=NotebookNode(KERNELSPEC), language_info=NotebookNode(name="python"))
    for number, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags", [])
        cell.metadata = NotebookNode(tags=tags) if tags else NotebookNode()
        if "id" in cell:
            cell.id = f"cell-{number}"
        if "outputs" in cell:
            if FOLDED & set(tags) and "parameters" not in tags:
                cell.metadata.jupyter = NotebookNode(source_hidden=True)
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
