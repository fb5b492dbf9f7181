"""One HTML file for an executed notebook: no script, nothing from the network, and formulas as MathML."""

import base64
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

import nbformat
from latex2mathml.converter import convert
from nbconvert.filters import ansi2html
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from .._utils.files import replacing, write_text
from .execute import read, tagged
from .parameters import literals

CSS = Path(__file__).with_name("page.css").read_text(encoding="utf-8") + HtmlFormatter().get_style_defs(
    ".highlight pre"
)


class _Renderer(IPythonRenderer):
    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def inline_math(self, body: str) -> str:
        return convert(body)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """A link to a notebook beside this one leads to its report."""
        return super().link(text, re.sub(r"^([\w.-]+)\.ipynb", r"\1.html", url), title)


def _markdown(source: str, attachments: NotebookNode | None = None) -> str:
    renderer = _Renderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    return MarkdownWithMath(renderer=renderer).render(source)


def _output(output: NotebookNode) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    if "text/html" in data or "image/svg+xml" in data:
        return data.get("text/html") or data["image/svg+xml"]
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            return f'<img alt="Figure" src="data:{kind};base64,{data[kind].strip()}">'
    if "text/markdown" in data or "text/latex" in data:
        return _markdown(data.get("text/markdown") or data["text/latex"])
    return f"<pre>{ansi2html(data.get('text/plain', ''))}</pre>"


def _outputs(cell: NotebookNode) -> str:
    return "".join(f'<div class="output">{_output(output)}</div>' for output in cell.get("outputs", ()))


def _without_folders(value: object) -> object:
    """Reports get passed on, and the folders of their author's machine are nobody's business."""
    if isinstance(value, list):
        return [*map(_without_folders, value)]
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    return re.sub(r"[^=]*[/\\](?=.)", "", value) if isinstance(value, str) else value


def _cell(cell: NotebookNode) -> str:
    if cell.cell_type == "markdown":
        return _markdown(cell.source, cell.get("attachments"))
    if cell.cell_type != "code":
        return ""
    tags, source = cell.metadata.get("tags", ()), cell.source
    if "injected-parameters" in tags:
        source = "\n".join(["# This run", *(f"{k} = {_without_folders(v)!r}" for k, v in literals(source).items())])
    code = highlight(source, PythonLexer(), HtmlFormatter())
    if "hide-input" in tags:
        code = f"<details><summary>code</summary>{code}</details>"
    return ("" if "remove-input" in tags else code) + _outputs(cell)


def _title(notebook: NotebookNode) -> str:
    headings = (re.match(r"# (.+)", cell.source) for cell in notebook.cells if cell.cell_type == "markdown")
    return next((heading[1] for heading in headings if heading), "mmdlab report")


def _page(title: str, body: str) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    head += f"<title>{escape(title)}</title><style>{CSS}</style>"
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>\n<body><main>\n{body}\n</main></body></html>\n'


def export(notebook: NotebookNode, stem: Path) -> None:
    """Write the notebook and its report. Code is folded in cells tagged hide-input, and left out for remove-input."""
    if any("remove-input" in cell.metadata.tags for cell in tagged(notebook, "parameters")):
        for cell in tagged(notebook, "injected-parameters"):
            cell.metadata.tags.append("remove-input")
    write_text(f"{stem}.ipynb", nbformat.writes(notebook) + "\n")
    write_text(f"{stem}.html", _page(_title(notebook), "\n".join(map(_cell, notebook.cells))))


def export_index(executed: Sequence[Path], page: Path) -> None:
    """A page with each notebook's question, its cell tagged finding, and its finding-figure, also saved as PNG."""
    cards = []
    for path in executed:
        notebook = read(path)
        sentence = "".join(map(_outputs, tagged(notebook, "finding")[:1]))
        figures = [
            o for cell in tagged(notebook, "finding-figure") for o in cell.outputs if "image/png" in o.get("data", ())
        ]
        if figures:
            with replacing(path.with_suffix(".png")) as scratch:
                scratch.write_bytes(base64.b64decode(figures[0].data["image/png"]))
        link = f'<a href="{escape(path.stem)}.html">'
        heading, figure = f"<h2>{link}{escape(_title(notebook))}</a></h2>", "".join(map(_output, figures[:1]))
        cards.append(f'<section class="card"><div>{heading}{sentence}</div>{link}{figure}</a></section>')
    title = "mmdlab: which graph generative model is really better?"
    intro = "<p>Each report is an executed notebook, small by default. Its finding is computed from its results.</p>"
    write_text(page, _page(title, f"<h1>{title}</h1>{intro}\n" + "\n".join(cards)))
