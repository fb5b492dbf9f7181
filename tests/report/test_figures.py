"""`Evaluation.plot` and the summary: fit for a paper, true to the result, and explained."""

import base64
import io
import re
from html import escape

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.text import Text
from PIL import Image
from tqdm import tqdm

import mmdlab
from mmdlab import Evaluation, InputError
from mmdlab._utils import progress
from mmdlab.datasets import generate
from mmdlab.evaluation.summary import summary_table
from mmdlab.jobs.evaluate_files import FIGURES
from mmdlab.report import drawing, figures, plots
from mmdlab.report.paper import labels

LONG = "diffusion_transformer_large_lr{}e-4_warmup1000_ema0.999_final"
NAMES = ["verdict", "pairs", "diagnosis", "scores", "published", "calibration"]


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def result():
    test, train, good = (generate("planar", 16, nodes=12, rng=seed) for seed in range(3))
    broken = mmdlab.perturb(good, "add_edges", 0.9)
    models = {LONG.format(1): broken, LONG.format(2): good, "_$x^$": train}
    return mmdlab.evaluate(test, models, train=train, validity="planar")


def drawn_texts(figure, monkeypatch):
    """Each text that is really drawn, with its box. Ticks beyond an axis's limits are not."""
    found, draw = {}, Text.draw
    figure.draw_without_rendering()

    def recording(text, renderer):
        if text.get_visible() and text.get_text():
            found[text] = text.get_window_extent(renderer)
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", recording)
    figure.draw_without_rendering()
    return found


@pytest.mark.parametrize("name", NAMES)
def test_a_figure_fits_a_paper_whatever_the_settings_and_leaves_them_alone(result, name, monkeypatch):
    with plt.rc_context({"font.size": 30, "xtick.labelsize": 3, "pdf.fonttype": 3, "backend": "agg"}):
        before, pdf = dict(plt.rcParams), io.BytesIO()
        figure = result.plot(name)
        figure.savefig(pdf, format="pdf")
        texts = drawn_texts(figure, monkeypatch)
        assert dict(plt.rcParams) == before
    assert b"/FontFile2" in pdf.getvalue() and not re.search(rb"/Type3|/Subtype /Image", pdf.getvalue())
    assert figure.get_figwidth() == 5.5
    for text, box in texts.items():
        assert 7 <= text.get_fontsize() <= 8, text
        assert figure.bbox.padded(1).contains(*box.p0) and figure.bbox.padded(1).contains(*box.p1), text
        assert box.padded(-1).count_overlaps(list(texts.values())) == 1, text


def test_a_page_of_a_longer_pdf_has_one_kind_of_font(result):
    with PdfPages(pdf := io.BytesIO()) as pages:
        pages.savefig(result.plot())
    plain = io.BytesIO()
    with PdfPages(plain) as pages:
        super(type(figure := result.plot()), figure).savefig(pages, format="pdf")
    assert len(pdf.getvalue()) == len(plain.getvalue())


def test_the_names_of_the_figures(result, stored):
    assert list(figures.available(result)) == NAMES and set(NAMES) < set(FIGURES)
    assert result.plot().axes[0].get_title() == "Overall score: left is better"
    with pytest.raises(InputError, match=r"no figure 'score'.*'scores'"):
        result.plot("score")
    assert "gap" in Evaluation.load(stored / "evaluation_network_v2.json").plot().axes[0].get_xlabel()


@pytest.mark.parametrize("name", ["evaluation_v1", "evaluation_v2"])
def test_a_stored_result_has_its_figures(stored, name):
    old = Evaluation.load(stored / f"{name}.json")
    assert all(drawing().axes for drawing in figures.available(old).values())
    assert old.plot().axes[0].get_title() == "Calibrated MMD: left is better"


def test_the_verdict_gives_the_share_that_is_valid(result):
    assert result.summary.valid[LONG.format(1)] == 0
    texts = [text.get_text() for text in result.plot().axes[0].get_yticklabels()]
    (label,) = (text for text in texts if "valid" in text)
    assert re.fullmatch(r"diffusion…lr1e-4…\n\((.*, )?0% valid\)", label)


def test_each_score_is_on_its_own_model_s_row(result):
    table, palette = result.scores.sample(frac=1, random_state=0)[1:], plots.colours(result.summary.index)
    figure, names = figures.scores(table, palette), labels(palette)
    rows = [text.get_text() for text in figure.axes[0].get_yticklabels()]
    for ax, (_, panel) in zip(figure.axes, table.groupby(["protocol", "descriptor"], sort=False), strict=False):
        dots = ax.collections[0]
        shown = zip(dots.get_offsets().tolist(), dots.get_facecolors(), strict=True)
        assert {(x, rows[int(y)], to_hex(colour)) for (x, y), colour in shown} == {
            (row.mmd2, names[row.model], palette[row.model]) for row in panel.itertuples()
        }


@pytest.mark.parametrize(
    "pattern", [LONG, "x" * 70 + "{}" + "x" * 70, "runs/2024-01-01/a very long name of a model/seed {}/samples/final"]
)
def test_long_names_keep_what_tells_them_apart(pattern):
    short = labels([pattern.format(i) for i in (7, 8, 9)] + ["GRAN"])
    assert all(str(i) in short[pattern.format(i)] for i in (7, 8, 9)) and short["GRAN"] == "GRAN"
    assert max(map(len, short.values())) <= 50


def test_no_two_labels_are_alike():
    names = ["first_word_of_many_alpha_beta", "first_word_of_many_beta_alpha", "a b", "a  b"]
    assert len(set(labels(names).values())) == 4


def test_every_column_and_real_row_of_the_summary_has_a_sentence(result):
    table, page = summary_table(result), result._repr_html_()
    assert list(table) == ["Model", "Overall score", "Calibrated MMD", "p", "Valid", "Unique", "Novel", "Near copies"]
    assert table.Model.tolist()[3:] == ["Training set", "Real graphs"]
    for title in [*table.columns[1:], *table.Model[3:]]:
        assert re.search(rf"<b>{escape(title)}</b> \w+ [^<]+\.<", page), title
    assert "are connected and planar" in page


def test_a_result_shows_its_molecule_metrics_and_no_absent_training_row():
    pytest.importorskip("rdkit")
    molecules = ["C" * n + end for n in range(1, 9) for end in ("O", "N", "F", "c1ccccc1")]
    molecules = np.random.default_rng(0).permutation(molecules).tolist()
    found = mmdlab.evaluate(molecules[:20], {"A": molecules[20:]}, molecule_metrics=["logp"])
    for shown in (repr(found), found._repr_html_()):
        assert "logP" in shown and f"{found.molecules.value.item():.3f}" in shown and "Training set" not in shown


def test_a_bar_within_a_bar_takes_no_second_line_of_a_notebook(monkeypatch, capsys):
    monkeypatch.delenv("MMDLAB_PROGRESS", raising=False)
    monkeypatch.setitem(progress.sys.modules, "ipykernel", None)
    monkeypatch.setattr(progress, "watched", lambda: True)
    monkeypatch.setattr("tqdm.tqdm", lambda items, **options: tqdm(items, **options | {"delay": 0}))
    for _ in progress.progress(range(2), "outer"):
        list(progress.progress(range(2), "inner"))
    shown = capsys.readouterr().out
    assert "inner" in shown and "\n" not in shown and "\x1b" not in shown


@pytest.mark.parametrize("edges", [[], [(0, 1), (1, 2), (2, 3), (0, 2)], list(nx.complete_graph(50).edges)])
def test_a_drawing_has_each_edge_and_no_other_line(edges):
    graph = nx.empty_graph(4)
    graph.add_edges_from(edges)
    figure = plots.gallery({"a": [graph]}, count=1)
    lines, dots = figure.axes[0].collections
    node = {tuple(place): i for i, place in enumerate(dots.get_offsets().tolist())}
    ends = [node[tuple(place)] for path in lines.get_paths() for place, _ in path.iter_segments(simplify=False)]
    assert sorted(zip(ends[::2], ends[1::2], strict=True)) == sorted(edges)
    assert drawing.rendered(lambda: figure)[1].startswith(b"%PDF")


@pytest.mark.parametrize("kind", ["directed", "molecules", "network"])
def test_any_figure_is_rendered_for_the_page_and_for_a_paper(kind):
    if kind == "network":
        gaps = pd.DataFrame({"model": "a", "statistic": ["edges", "triangles"], "gap": [0.1, -0.2]})
        figure = figures.gaps(gaps, {"a": "red"})
    else:
        graphs = mmdlab.datasets.generate("dag", 1) if kind == "directed" else mmdlab.as_graphs(["c1ccccc1C(=O)N"])
        figure = plots.gallery({"a": graphs}, count=1)
    output, pdf = drawing.rendered(lambda: figure)
    assert Image.open(io.BytesIO(base64.b64decode(output["image/png"]))).size == figure.canvas.get_width_height()
    assert b"/FontFile2" in pdf
