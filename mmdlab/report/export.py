"""One HTML file for an executed notebook: no script, nothing from the network, and formulas as MathML."""

import re
from collections.abc import Collection, Mapping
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

from .notebook import tagged
from .parameters import literals

CSS = Path(__file__).with_name("page.css").read_text(encoding="utf-8") + HtmlFormatter().get_style_defs(
    ".highlight pre"
)
# A link to a notebook, to a stored report or to the findings. Its page has the same stem.
SOURCE = re.compile(r"^(?:\.\./(?:notebooks|reports|docs)/)?([\w.-]+(?=\.ipynb|\.html)|findings)\.\w+")


class _Renderer(IPythonRenderer):
    beside: Collection[str]

    def block_math(self, body: str) -> str:
        return f'<div class="formula">{convert(body, display="block")}</div>'

    def inline_math(self, body: str) -> str:
        return convert(body)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """A link to a notebook leads to its report. One that would lead out of the folder is left as text."""
        if ":" in url or url.startswith("#") or url in self.beside:
            return super().link(text, url, title)
        target = SOURCE.sub(r"\1.html", url).partition("#")[0]
        return super().link(text, target, title) if target in self.beside else text


def markdown(source: str, beside: Collection[str] = (), attachments: NotebookNode | None = None) -> str:
    """HTML, with links only to the web and to the files that will lie `beside` the page."""
    renderer = _Renderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    renderer.beside = beside
    return MarkdownWithMath(renderer=renderer).render(source)


def _image(data: NotebookNode) -> str:
    kind = "image/png" if "image/png" in data else "image/jpeg"
    return f'<img alt="{escape(data.get("text/plain", ""))}" src="data:{kind};base64,{data[kind].strip()}">'


def _output(output: NotebookNode) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    if "text/html" in data or "image/svg+xml" in data:
        return data.get("text/html") or data["image/svg+xml"]
    if "image/png" in data or "image/jpeg" in data:
        return f'<label class="figure"><input type="checkbox" aria-label="Enlarge">{_image(data)}</label>'
    if "text/markdown" in data or "text/latex" in data:
        return markdown(data.get("text/markdown") or data["text/latex"])
    return f"<pre>{ansi2html(data.get('text/plain', ''))}</pre>"


def _without_folders(value: object) -> object:
    """Reports get passed on, and the folders of their author's machine are nobody's business."""
    if isinstance(value, list):
        return [*map(_without_folders, value)]
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    return re.sub(r"[^=]*[/\\](?=.)", "", value) if isinstance(value, str) else value


def _cell(cell: NotebookNode, beside: Collection[str]) -> str:
    tags, source = set(cell.metadata.get("tags", ())), cell.source
    if cell.cell_type != "code":
        shown = cell.cell_type == "markdown" and "remove-input" not in tags
        return markdown(source, beside, cell.get("attachments")) if shown else ""
    outputs = "".join(f'<div class="output">{_output(output)}</div>' for output in cell.outputs)
    if "opening" in tags:
        return f'<section class="opening">{outputs}</section>'
    if "remove-input" in tags:
        return outputs
    if "injected-parameters" in tags:
        source = "\n".join(["# This run", *(f"{k} = {_without_folders(v)!r}" for k, v in literals(source).items())])
    code = highlight(source, PythonLexer(), HtmlFormatter())
    if tags & {"hide-input", "parameters"}:
        code = f"<details><summary>{'parameters' if 'parameters' in tags else 'code'}</summary>{code}</details>"
    return code + outputs


def _title(notebook: NotebookNode) -> str:
    headings = (re.match(r"# (.+)", cell.source) for cell in notebook.cells if cell.cell_type == "markdown")
    return next((heading[1] for heading in headings if heading), "mmdlab report")


def page(title: str, body: str, links: Mapping[str, str]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    head += f"<title>{escape(title)}</title><style>{CSS}</style>"
    nav = "".join(f'<a href="{escape(url)}">{escape(text)}</a> ' for text, url in links.items())
    body = f"<nav>{nav}</nav>\n{body}\n<nav>{nav}</nav>" if links else body
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>\n<body><main>\n{body}\n</main></body></html>\n'


def neighbours(stem: str, beside: Collection[str]) -> dict[str, str]:
    """Links from a report to those of the suite that will lie beside it."""
    pages = sorted(name for name in beside if name.endswith(".html"))
    links = {"All reports": "index.html"}
    if re.match(r"\d\d_", stem):
        number = int(stem[:2])
        for text, other in ((f"← {number - 1}", number - 1), (f"{number + 1} →", number + 1)):
            links[text] = next((name for name in pages if name.startswith(f"{other:02}_")), "")
    links |= {"The board": "board.html", "The findings": "findings.html"}
    return {text: name for text, name in links.items() if name in pages and name != f"{stem}.html"}


def export(notebook: NotebookNode, stem: str, links: Mapping[str, str], beside: Collection[str]) -> dict[str, bytes]:
    """A notebook's file and its report's. Code is folded under the tag hide-input, and left out for remove-input."""
    if any("remove-input" in cell.metadata.tags for cell in tagged(notebook, "parameters")):
        for cell in tagged(notebook, "injected-parameters"):
            cell.metadata.tags.append("remove-input")
    cells = [_cell(cell, {*beside} - {f"{stem}.html"}) for cell in notebook.cells]
    html = page(_title(notebook), "\n".join(cells), links)
    return {f"{stem}.html": html.encode(), f"{stem}.ipynb": f"{nbformat.writes(notebook)}\n".encode()}
