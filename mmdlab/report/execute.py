"""Running a notebook with checked parameters, on the interpreter that runs mmdlab."""

import base64
import io
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from PIL import Image

from .._utils.errors import InputError
from .._utils.files import NOTEBOOKS
from .._utils.progress import watched
from .parameters import check_names, literals, typed

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


class ThisInterpreter(AsyncKernelManager):
    """Ignores installed kernels: one named python3 may belong to another environment."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        environment = {k: v for k, v in os.environ.items() if k != "MPLBACKEND"}  # figures must come inline
        options["extra_arguments"] = [*options.get("extra_arguments", ()), "--IPKernelApp.log_level=CRITICAL"]
        await super().start_kernel(**options | {"env": environment | {"MMDLAB_PROGRESS": str(int(watched()))}})


def suite() -> list[Path]:
    return sorted(NOTEBOOKS.glob("*.ipynb"))


def find(name: str) -> Path:
    """A notebook by its path, or one of the suite by the start of its name."""
    if Path(name).is_file():
        return Path(name)
    matches = [path for path in suite() if path.name.startswith(name.removeprefix("notebooks/"))]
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


def checked_parameters(path: Path, parameters: Mapping[str, Any]) -> dict[str, Any]:
    defaults = defaults_of(path)
    check_names(parameters, defaults)
    return {name: typed(name, value, defaults[name]) for name, value in parameters.items()}


def _with_palette(png: str) -> str:
    """A figure in 256 colours looks the same at a third of the size."""
    image, packed = Image.open(io.BytesIO(base64.b64decode(png))), io.BytesIO()
    if image.convert("RGBA").getchannel("A").getextrema() != (255, 255):
        return png
    image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(packed, "png")
    return base64.b64encode(packed.getvalue()).decode()


def execute(path: Path, parameters: Mapping[str, Any]) -> NotebookNode:
    """The executed notebook, without timestamps, local paths in its metadata, or what went to the terminal."""
    try:
        notebook = papermill.execute_notebook(
            read(path),
            None,
            checked_parameters(path, parameters),
            kernel_name="python3",
            language="python",
            kernel_manager_class=ThisInterpreter,
            progress_bar={"desc": path.stem, "leave": False, "position": 1} if watched() else False,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == "InputError":
            raise InputError(error.evalue) from error
        if error.ename == "ModuleNotFoundError":
            remedy = "Install it. The notebooks on learned features need mmdlab's extra: pip install '.[learned]'."
            raise InputError(f"{path.name} cannot run: {error.evalue}. {remedy}") from error
        raise
    notebook.metadata = NotebookNode(kernelspec=NotebookNode(KERNELSPEC), language_info=NotebookNode(name="python"))
    for number, cell in enumerate(notebook.cells):
        cell.metadata = NotebookNode(tags=cell.metadata.tags) if cell.metadata.get("tags") else NotebookNode()
        if "id" in cell:
            cell.id = f"cell-{number}"
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for data in (output.data for output in cell.outputs if "image/png" in output.get("data", ())):
                data["image/png"] = _with_palette(data["image/png"])
    return notebook
