"""Running a notebook with checked parameters through papermill."""

import base64
import io
import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import papermill
from jupyter_client.manager import KernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from PIL import Image

from .._utils.errors import InputError
from .._utils.files import NOTEBOOKS
from .._utils.progress import watched
from .jupyter_kernel import kernel
from .notebook import read, tagged, tidied
from .parameters import checked, literals
from .png import with_palette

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
