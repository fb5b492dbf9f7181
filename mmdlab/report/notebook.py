"""A notebook as a file: reading one, and what is kept of one that has run."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

from .._utils.errors import InputError

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
FOLDED = {"hide-input", "remove-input"}


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a Jupyter notebook. Give an .ipynb file.") from error


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def _cut_at_exit(notebook: NotebookNode) -> None:
    """The rest does not apply after `skip_cells`, or after SystemExit, at which papermill stops without an error."""
    for number, cell in enumerate(notebook.cells):
        outputs = cell.get("outputs", ())
        ends = [o for o in outputs if o.get("ename") == "SystemExit" or "skips_cells" in o.get("metadata", ())]
        if ends:
            cell.outputs = [each for each in outputs if each not in ends]
            notebook.cells = notebook.cells[: number + 1]
            return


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
