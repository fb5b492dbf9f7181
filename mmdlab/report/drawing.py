"""The program that runs the notebook of `mmdlab evaluate`, in IPython and without a Jupyter kernel.

It starts with the command, and loads its libraries while the scores are computed. The figures take most of the time,
so they wait until the notebook has run, and are then drawn on every core where there are forks.
"""

import json
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from fontTools import subset
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from traitlets.config import Config

from .._utils.forks import fork_map, forking
from ..jobs.outcome import Outcome
from . import plots
from .png import with_palette

Drawing = Callable[[], Figure]
BLANK = "application/x-blank"


def _bare_font(load: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """A font without its rules for placing glyphs. A PDF needs none, and cutting them down is half of saving one."""
    font = load(*arguments, **options)
    for table in {"GSUB", "GPOS", "GDEF", "MATH", "kern"}.intersection(font.keys()):
        del font[table]
    return font


class _Outputs(DisplayPublisher):
    """What the cells display, as a notebook stores it."""

    def __init__(self) -> None:
        super().__init__()
        self.of_cell: list[dict[str, Any]] = []
        self.places: dict[str | None, dict[str, Any]] = {}

    def publish(self, data: Any, metadata: Any = None, *_: Any, transient: Any = None, **how: Any) -> None:
        output = {"output_type": "display_data", "data": data, "metadata": metadata or {}}
        place = (transient or {}).get("display_id")
        if how.get("update"):
            self.places[place].update(output)
        else:
            self.places[place] = output
            self.of_cell.append(output)


class _Blank(Figure):
    """It keeps a figure's place among the outputs."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {BLANK: str(self.get_label())}


@dataclass
class Handover:
    """What the notebook finds in its parameter `computed`."""

    outcome: Outcome
    drawings: dict[str, Drawing] = field(default_factory=dict)

    def later(self, name: str, drawing: Drawing) -> Figure:
        """A blank to show now. The drawing takes its place once the notebook has run, and is saved as NAME.pdf."""
        self.drawings[name] = drawing
        return plt.figure(name, FigureClass=_Blank)


def rendered(drawing: Drawing) -> tuple[dict[str, str], bytes]:
    """A figure as a notebook's output and as PDF. It is laid out once for both."""
    figure = drawing()
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    png = with_palette(Image.fromarray(np.asarray(canvas.buffer_rgba())))
    with plt.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        figure.set_layout_engine(None)
        figure.savefig(pdf := BytesIO(), format="pdf", metadata={"CreationDate": None})
    plt.close(figure)
    return {"image/png": png, "text/plain": plots.description(figure)}, pdf.getvalue()


def _fail(*_: Any, **__: Any) -> None:
    """IPython would show an error in a table's or a figure's formatting, and go on."""
    traceback.print_exc()
    os._exit(1)


def _shell() -> Any:
    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.display_pub = _Outputs()
    shell.display_trap.hook = lambda value: value is None or display(value)
    shell.showtraceback = _fail
    return shell


def _run(shell: Any, cell: dict[str, Any]) -> None:
    cell["outputs"] = shell.display_pub.of_cell = []
    cell["execution_count"] = shell.execution_count
    with redirect_stdout(StringIO()) as printed:
        shell.run_cell("".join(cell["source"]), store_history=True).raise_error()
    if text := printed.getvalue():
        cell["outputs"].append({"output_type": "stream", "name": "stdout", "text": text})


def execute(shell: Any, folder: Path) -> None:
    """Execute the folder's report.ipynb on the results beside it."""
    notebook, handover = json.loads((folder / "report.ipynb").read_bytes()), Handover(Outcome.received(folder))
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    for cell in cells:
        shell.user_ns["computed"] = handover
        _run(shell, cell)
    names = list(reversed(handover.drawings))  # the first figures are small, so the cores end together on those
    with forking(), plt.ioff():
        drawn = dict(zip(names, fork_map(lambda name: rendered(handover.drawings[name]), names), strict=True))
    for output in (output for cell in cells for output in cell["outputs"] if BLANK in output.get("data", ())):
        output["data"] = drawn[output["data"][BLANK]][0]
    for name, (_, pdf) in drawn.items():
        (folder / f"{name}.pdf").write_bytes(pdf)
    (folder / "report.ipynb").write_text(json.dumps(notebook))


def main() -> None:
    """Get ready, and then read the folder's name from standard input. There is none if the command has died."""
    subset.load_font = partial(_bare_font, subset.load_font)  # Matplotlib has no setting for it
    shell = _shell()
    # A first figure loads the fonts and the modules that the others need.
    rendered(lambda: plots.gallery({"a": [nx.path_graph(3)]}, count=1, titles=["a"], width=1))
    if folder := os.fsdecode(sys.stdin.buffer.read()):
        execute(shell, Path(folder))
    os._exit(0)  # the command waits for this process, which has nothing to clean up
