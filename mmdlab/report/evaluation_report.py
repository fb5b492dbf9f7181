"""The report of `mmdlab evaluate`: evaluate.ipynb, run in a process of its own on results that are already computed."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from .._utils.files import NOTEBOOKS, write_text

if TYPE_CHECKING:
    from ..jobs.evaluate_files import Computed

# Walking the imports' million objects for garbage would take a fifth of its short life.
PROGRAM = f"import gc; gc.disable(); from {__package__}.drawing import main; main()"
SETTINGS = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "OPENBLAS_NUM_THREADS": "1"}  # idle threads spin


@contextmanager
def drawing_process() -> Iterator[subprocess.Popen[bytes]]:
    """Ctrl-C reaches only the command, which then ends this process and its copies."""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", PROGRAM],
        stdin=subprocess.PIPE,
        bufsize=0,
        env=os.environ | SETTINGS,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as process:
        try:
            yield process
        finally:
            if sys.platform != "win32":
                with suppress(OSError):  # all have ended
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()


def _notebook(parameters: Mapping[str, Any]) -> str:
    notebook = json.loads((NOTEBOOKS / "evaluate.ipynb").read_bytes())
    lines = [f"{name} = {value!r}" for name, value in {"models": [], **parameters, "computed": ""}.items()]
    for cell in notebook["cells"]:
        if "parameters" in cell["metadata"].get("tags", ()):
            cell["source"] = "\n".join(lines)
    return json.dumps(notebook)


def report_files(
    computed: "Computed", parameters: Mapping[str, Any], beside: Collection[str], process: subprocess.Popen[bytes]
) -> dict[str, bytes]:
    """The figures, the page that links to `beside`, and the notebook, with `parameters` in place of its own."""
    from ..jobs.outcome import handed_over  # not at the top, or the process would start a second later

    with handed_over(computed.outcome()) as scratch:
        write_text(scratch / "report.ipynb", _notebook(parameters))
        assert process.stdin
        with suppress(OSError), process.stdin:  # it has died
            process.stdin.write(os.fsencode(scratch))
        from .export import export  # while it draws
        from .notebook import read, tidied

        if process.wait() == 1:
            raise click.ClickException("The report could not be drawn, for the reason above.")
        if process.returncode:
            raise click.ClickException("The process that drew the report was killed, perhaps for lack of memory.")
        notebook = tidied(read(scratch / "report.ipynb"))
        figures = {f"figures/{path.name}": path.read_bytes() for path in sorted(scratch.glob("*.pdf"))}
    return figures | export(notebook, "report", {name: name for name in (*beside, "report.ipynb")}, beside)
