"""A large file's set comes from the cache exactly as it was read, and never for another file or other options."""

from dataclasses import fields

import networkx as nx
import numpy as np
import pytest

import mmdlab
from mmdlab import io
from mmdlab._utils import cache
from mmdlab.graphs import Labels
from mmdlab.io.files import formats, kept
from mmdlab.metrics.context import digest_of

pytestmark = pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")
TABLE = "graph,source,target,weight,colour\n0,0,1,2.5,a\n0,1,1,1,a\n0,1,2,0.5,b\n1,0,1,3,a\n"


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """Every set counts as large. The list gains each file that is really read."""
    monkeypatch.setattr(io, "KEPT_BYTES", 1)
    monkeypatch.setattr(kept, "LEAST_GRAPHS", 2)
    paths, real = [], formats.Reader.open
    monkeypatch.setattr(formats.Reader, "open", lambda reader, path: paths.append(path) or real(reader, path))
    return paths


def written(path, text):
    path.write_text(text)
    return path


def plain(value):
    if isinstance(value, Labels):
        return plain(value.codes), value.names
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return (value.dtype, value.flags.writeable, repr(value.tolist())) if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.smi", "CCO\nC(\n\nc1ccccc1[O-]\n", {}),
        ("a.csv", TABLE, {"directed": True, "condition": ["x", "y"]}),
        ("a.csv", TABLE, {"threshold": 1, "drop_isolated": True, "condition": np.array([0.5, 2])}),
    ],
)
def test_a_set_comes_back_with_every_field(tmp_path, opened, name, text, options):
    first, again = (mmdlab.read_graphs(written(tmp_path / name, text), **options) for _ in range(2))
    assert len(opened) == 1 and digest_of(first) == digest_of(again)
    for field in fields(first):
        assert plain(getattr(again, field.name)) == plain(getattr(first, field.name)), field.name


def test_its_notes_are_warned_of_again(tmp_path, opened):
    for _ in range(2):
        with pytest.warns(mmdlab.InputWarning, match="blank line"):
            mmdlab.read_graphs(written(tmp_path / "a.smi", "CCO\n\nCCN\nCC\n"))
    assert len(opened) == 1


def test_other_content_or_options_are_read_anew(tmp_path):
    path = written(tmp_path / "a.csv", TABLE)
    assert mmdlab.read_graphs(path).n_edges.tolist() == [2, 1]
    assert mmdlab.read_graphs(path, threshold=1).n_edges.tolist() == [1, 1]
    for limit in ({"max_nodes": 2}, {"max_bytes": 10}):
        with pytest.raises(mmdlab.InputError, match="Raise max_"):
            mmdlab.read_graphs(path, **limit)
    assert mmdlab.read_graphs(written(path, TABLE.replace("0,1,2,", "1,1,2,"))).n_edges.tolist() == [1, 2]


def test_a_file_that_changes_as_it_is_read_is_not_kept(tmp_path, monkeypatch):
    path, real = written(tmp_path / "a.smi", "CC\nCO\n"), formats.Reader.open
    with monkeypatch.context() as patch:
        patch.setattr(formats.Reader, "open", lambda reader, path: real(reader, written(path, "CN\nCF\n")))
        mmdlab.read_graphs(path)
    assert mmdlab.read_graphs(written(path, "CC\nCO\n")).to_smiles() == ["CC", "CO"]


def test_few_graphs_and_folders_leave_nothing(tmp_path):
    mmdlab.write_graphs([nx.path_graph(3)], tmp_path / "one.s6")
    written(tmp_path / "TU_graph_indicator.txt", "1\n1\n2\n2\n")
    assert len(mmdlab.read_graphs(tmp_path / "one.s6")) == 1
    assert len(mmdlab.read_graphs(written(tmp_path / "TU_A.txt", "1,2\n2,1\n3,4\n4,3\n"))) == 2
    assert not list(cache.root().rglob("*.npz"))
