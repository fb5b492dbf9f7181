import gzip
import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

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
    "npy header": (lambda: b"\x93NUMPY\2\0\xff\xff\xff\x7f{'descr': ", "damaged"),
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


MORE_SEEDS = {
    "a.d6": "&DI?AO?\n&BOO\n",
    "pairs.csv": ",graph,source,target,p\n0,a,0,1,0.9\n1,a,0,2,0\n2,a,1,2,1\n3,b,0,1,1\n",
    "models.csv": "who;graph;u;v\n" + "".join(f"{who};0;{u};{u + 1}\n" for who in "ab" for u in range(3)),
    "a.edgelist": "0 2 {'weight': np.float64(0.5), 'type': 'a'}\n2 1 {'weight': np.True_, 'type': 'b'}\n",
    "index.edgelist": ",0,1\n0,0,2\n1,1,2\n",
    "dag.json": '{"src_list": [[0, 1], [0]], "dst_list": [[1, 2], [1]], "x_n_list": [[0, 1, 1], [1, 0]]}',
    "lists.json": "[[[0, 1], [1, 2], [2, 3]], [[0, 1]]]",
}


@pytest.mark.skipif(sys.platform != "linux", reason="limits address space as Linux does")
@pytest.mark.parametrize(("seed", "trials"), [(0, 1500), pytest.param(1, 10**9, marks=pytest.mark.slow)])
def test_damaged_files_give_an_error_or_a_valid_set(saved, tmp_path, seed, trials):
    folders = [shutil.copytree(paths[0].parent, tmp_path / kind) for kind, paths in saved.items()]
    for name, text in MORE_SEEDS.items():
        (folders[1] / name).write_text(text)
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), seed, trials, 600, *folders]
    report = subprocess.check_output(list(map(str, command)), env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, text=True)
    print(report)
    assert set(json.loads(report)["outcomes"]) == {"graphs", "refused"}
