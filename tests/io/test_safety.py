import gzip
import io
import os
import pickle
import shutil
import tracemalloc
import zipfile

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch

from mmdlab import InputError, read_graphs


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def to_bytes(save, content, **options):
    stream = io.BytesIO()
    save(content, stream, **options)
    return stream.getvalue()


def legacy(content):
    return to_bytes(torch.save, content, _use_new_zipfile_serialization=False)


CONTAINERS = {
    "pickle": pickle.dumps,
    "protocol 0": lambda content: pickle.dumps(content, 0),
    "gzip": lambda content: gzip.compress(pickle.dumps(content)),
    "npy": lambda content: to_bytes(lambda c, file: np.save(file, np.array(c)), content),
    "npz": lambda content: to_bytes(lambda c, file: np.savez(file, np.array(c)), content),
    "pt": lambda content: to_bytes(torch.save, content),
    "legacy pt": legacy,
    "nested": lambda content: pickle.dumps([Call(torch.storage._load_from_bytes, (legacy(content),))]),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_code_is_refused_by_name_and_not_run(tmp_path, container):
    marker = tmp_path / "ran"
    (tmp_path / "a.pkl").write_bytes(CONTAINERS[container]([Call(os.mkdir, (str(marker),))]))
    with pytest.raises(InputError, match=r"\.mkdir'.*can run code"):
        read_graphs(tmp_path / "a.pkl")
    assert not marker.exists()


@pytest.mark.parametrize("function", [np.load, torch.load, nx.read_gml, eval, getattr, pickle.loads])
def test_a_trusted_library_is_not_trusted_whole(tmp_path, function):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(Call(function, ("absent",))))
    with pytest.raises(InputError, match=rf"\.{function.__name__}'"):
        read_graphs(tmp_path / "a.pkl")


def array_with(shape, dtype, data):
    function, args, _ = np.empty(0).__reduce__()
    return pickle.dumps(Call(function, args, (1, shape, np.dtype(dtype), False, data)))


def npy_with(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return to_bytes(lambda c, file: np.lib.format.write_array_header_1_0(file, c), header)


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", content)
    return stream.getvalue()


def matrix_with(**state):
    matrix = sp.csr_matrix(1 - np.eye(2))
    vars(matrix).update(state)
    return pickle.dumps([matrix])


CLAIMS = {
    "sparse6 nodes": (lambda: b":~~?zekg?\n", "1,000,000,000 nodes.*max_nodes"),
    "sparse6 nodes in all": (lambda: b":~A[O\n" * 6000, "nodes in all"),
    "digress nodes": (lambda: b"N=1000000000\nX:\n0\nE:\n0\n", "max_nodes"),
    "gzip": (lambda: gzip.compress(b"\x80" + bytes(30_000_000)), "max_bytes"),
    "gzipped zeros": (lambda: gzip.compress(bytes(19_000_000)), "300 times its size"),
    "gzipped rows": (lambda: gzip.compress(b"graph,u,v\n" + b"0,0,1\n" * 3_000_000), "300 times its size"),
    "zeros": (lambda: bytes(19_000_000), "neither UTF-8"),
    "npz nodes": (lambda: zipped(npy_with((1, 30_000, 30_000))), "30,000 nodes.*max_nodes"),
    "zip": (lambda: zipped(bytes(30_000_000)), "max_bytes"),
    "npy shape": (lambda: npy_with((10**5, 10**3, 10**3)), "damaged"),
    "npy of nothing": (lambda: npy_with((10**12, 0, 0)), "damaged"),
    "array shape": (lambda: array_with((10**5, 10**5), "f8", b""), "damaged"),
    "object array shape": (lambda: array_with((10**9,), object, []), "damaged"),
    "memo index": (lambda: b"\x80\x02]r\xff\xff\xff\x0f.", "damaged"),
    "string length": (lambda: b"\x80\x04\x8e\0\0\0\0\1\0\0\0.", "damaged"),
    "bytearray": (lambda: pickle.dumps(Call(bytearray, (10**10,))), "damaged"),
    "tensor strides": (lambda: to_bytes(torch.save, torch.ones(1).expand(10**4, 10**3, 10**3)), "damaged"),
    "csr indptr": (lambda: matrix_with(indptr=np.array([0, 10**10, 2])), "damaged"),
    "csr indices": (lambda: matrix_with(indices=np.array([1, 7])), "damaged"),
    "csr shape": (lambda: matrix_with(_shape=(10**10, 10**10)), "max_nodes"),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_large_claims_are_refused_before_allocating(tmp_path, claim):
    make, message = CLAIMS[claim]
    (tmp_path / "a").write_bytes(make())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_graphs(tmp_path / "a", max_bytes=20_000_000)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_limits_hold_in_every_format(saved):
    for path in saved["binary"] + saved["text"]:
        assert len(read_graphs(path, max_nodes=5, max_edges=9)) == 3
        for limit in ({"max_nodes": 4}, {"max_edges": 8}, {"max_bytes": 5}):
            with pytest.raises(InputError, match=next(iter(limit))):
                read_graphs(path, **limit)


def check_valid(graphs):
    u, v = graphs.sources, graphs.indices
    arcs = list(zip(u.tolist(), v.tolist(), strict=True))
    assert arcs == sorted(set(arcs)) == sorted((b, a) for a, b in arcs)
    assert (u != v).all() and (graphs.owners[u] == graphs.owners[v]).all()
    for name, values in graphs.data_at(slice(None), slice(None)).items():
        assert len(values) == (graphs.offsets[-1] if name.startswith("node") else len(arcs))


def damage(data, rng):
    at = rng.integers(len(data))
    new = data[rng.integers(len(data))] if rng.random() < 0.5 else rng.integers(256)
    return [data[:at], data[:at] + data[at + 1 :], *[data[:at] + bytes([new]) + data[at + 1 :]] * 3][rng.integers(5)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["binary", "text"])
def test_damaged_files_give_an_error_or_a_valid_set(saved, tmp_path, kind):
    rng, outcomes = np.random.default_rng(0), []
    for path in sorted(shutil.copytree(saved[kind][0].parent, tmp_path / "copy").iterdir()):
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        for trial in range(60):
            file = files[trial % len(files)]
            whole = file.read_bytes()
            file.write_bytes(damage(whole, rng))
            try:
                check_valid(read_graphs(path))
                outcomes.append("valid")
            except InputError as error:
                assert path.name in str(error)
                outcomes.append("refused")
            file.write_bytes(whole)
    assert set(outcomes) == {"valid", "refused"}
