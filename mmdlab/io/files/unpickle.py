"""Load pickles and .pt files without running their code.

No name in a file is ever imported. Each allowed name stands for a plain container or for something defined
here, which keeps the data and checks it. That also reads the states of old networkx and SciPy releases, and
tensors where torch is not installed. Any other name gives a `Foreign`, which keeps nothing.
"""

from __future__ import annotations

import io
import math
import pickle
import pickletools
import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..._utils.errors import require
from ..objects.arrays import Sparse, spread
from ..objects.contents import is_graph
from ..objects.written import Pickled
from .foreign import Foreign, Refused, set_aside

TORCH_MAGIC = 0x1950A86A20F9469CFC6C
STORAGES = {"Double": "<f8", "Float": "<f4", "Half": "<f2", "BFloat16": "V2", "Bool": "?", "Byte": "u1"}
STORAGES |= {"Long": "<i8", "Int": "<i4", "Short": "<i2", "Char": "i1"}
# Newer types have no storage class. They lie in bytes, and name their type.
DTYPES = {"uint16": "<u2", "uint32": "<u4", "uint64": "<u8", "int32": "<i4", "int64": "<i8"}


class Inert:
    """Keeps what an object was made from, and does nothing."""

    args: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *args: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state


class Function:
    """A function whose attributes a pickle cannot set."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *args: Any) -> Any:
        return self.function(*args)

    def __setstate__(self, state: Any) -> None:
        raise ValueError("a function has no state")


def _dtype(stub: Any) -> np.dtype:
    code = re.sub("^[Mm]8$", "i8", stub.args[0])  # dates and durations
    if not re.fullmatch(r"[biufcSUO]\d{1,6}", code):
        raise Refused(f"the NumPy type {code!r:.20}")
    return np.dtype(object) if code[0] == "O" else np.dtype(code).newbyteorder(stub.state[1])


def _bytes(data: Any = b"", encoding: str = "") -> Any:
    if isinstance(data, bytes):
        return data
    return data.encode("latin1") if isinstance(data, str) else memoryview(data).tobytes()


def check_shape(shape: Any, size: int) -> None:
    # An axis of length 0 lets the others claim any length at no cost.
    require(math.prod(shape) == size and all(0 <= n <= max(size, 10**6) for n in shape), "wrong array size")


def _from_buffer(data: Any, stub: Any, shape: Any, order: Any, axes: Any = None) -> np.ndarray:
    array = np.frombuffer(_bytes(data), _dtype(stub))
    check_shape(shape, array.size)
    return array.reshape(shape).transpose(axes) if order == "K" else array.reshape(shape, order=order)


class Array(np.ndarray):
    """NumPy trusts the state of an array, so it gets one only once, and only after checking."""

    _sparse_size: Any = ()  # by which PyG's EdgeIndex knows the number of nodes

    def __setstate__(self, state: Any) -> None:
        shape, stub, fortran, data = state[-4:]
        dtype = _dtype(stub)
        data = list(data) if dtype.hasobject else _bytes(data)
        check_shape(shape, len(data) if dtype.hasobject else len(data) // dtype.itemsize)
        require(self.size == 0, "an array is filled twice")
        checked: Any = (1, shape, dtype, bool(fortran), data)
        super().__setstate__(checked)


def _scalar(stub: Any, data: Any) -> Any:
    return np.frombuffer(_bytes(data), _dtype(stub)).item() if len(data) else ""


class Graph:
    """networkx 1.x has `adj` and `node`; later releases have `_adj` and `_node`."""

    unpickled = True

    def __setstate__(self, state: Any) -> None:
        tables = (state[key] for key in ("_succ", "_adj", "adj") if key in state)
        self._adj = _visible(next(tables), rows=True)
        self._node = _visible(state["_node" if "_node" in state else "node"], rows=False)
        # Attributes of the whole graph that no option could name are not read, so they may be anything.
        whole = state.get("graph", {}).items()
        self.graph = {key: x for key, x in whole if x is None or np.isscalar(x) or isinstance(x, np.ndarray | list)}


def _visible(table: Any, rows: bool) -> Any:
    """What a view made by `Graph.subgraph` shows of the whole graph's table."""
    if not isinstance(table, Inert):
        return table
    shown, table = table.state["NODE_OK"].state["nodes"], _visible(table.state["_atlas"], rows)
    kept = {node: table[node] for node in table if node in shown}
    return {u: {v: row[v] for v in row if v in shown} for u, row in kept.items()} if rows else kept


def _graph_class(directed: bool, multi: bool) -> type:
    return type("Graph", (Graph,), {"is_directed": lambda _: directed, "is_multigraph": lambda _: multi})


GRAPHS = {f"{multi}{di}Graph": _graph_class(bool(di), bool(multi)) for multi in ("", "Multi") for di in ("", "Di")}


class Matrix(Sparse):
    """A SciPy sparse matrix. SciPy's compiled conversions trust their indices, so they are not used."""

    layout = ""

    def __setitem__(self, key: Any, value: Any) -> None:
        self.__dict__.setdefault("entries", {})[key] = value

    @classmethod
    def of(cls, layout: str, state: Any) -> Matrix:
        matrix: Matrix = object.__new__(MATRICES[layout])
        matrix.__setstate__(state)
        return matrix

    def __setstate__(self, state: Any) -> None:
        self.shape = tuple(map(int, state["_shape" if "_shape" in state else "shape"]))
        data = state.get("data")
        at: Any
        if self.layout in ("csr", "csc", "bsr"):
            counts, minor = np.diff(state["indptr"]), state["indices"]
            require(((counts >= 0) & (counts <= len(minor))).all() and counts.sum() <= len(minor), "bad indptr")
            major = np.repeat(np.arange(len(counts)), counts)
            at, data = (major, minor[: len(major)])[:: -1 if self.layout == "csc" else 1], data[: len(major)]
        elif self.layout == "coo":
            at = state["coords"] if "coords" in state else (state["row"], state["col"])
        elif self.layout == "dia":
            diagonal, column = np.nonzero(data)
            row = column - state["offsets"][diagonal]
            inside = (row >= 0) & (row < self.shape[0]) & (column < self.shape[1])
            at, data = (row[inside], column[inside]), data[diagonal, column][inside]
        else:
            entries = state.get("_dict") or getattr(self, "entries", {})
            for i, row in enumerate(state.get("rows", ())):
                entries |= {(i, j): value for j, value in zip(row, data[i], strict=True)}
            at, data = np.array(list(entries), np.int64).reshape(-1, 2).T, list(entries.values())
        coords, data = np.asarray(at).astype(np.int64, casting="same_kind"), np.asarray(data)
        require(coords.ndim == 2 and data.shape[:1] == coords.shape[1:], "entries and positions differ in number")
        self.coords, self.data = spread(coords, data)
        if self.layout == "bsr":
            self.coords = self.coords[:2] * np.array(data.shape[1:])[:, None] + self.coords[2:]
        for index, size in zip(self.coords, self.shape, strict=True):
            require(size >= 0 and ((index >= 0) & (index < size)).all(), "an entry lies outside its matrix")


MATRICES = {
    name: type("Matrix", (Matrix,), {"layout": name}) for name in ("csr", "csc", "bsr", "dia", "coo", "lil", "dok")
}


def _tensor(storage: Any, offset: int, shape: Any, strides: Any, *_: Any) -> np.ndarray | None:
    if storage is None:
        return None
    size = math.prod(shape)
    check_shape(shape, size)
    last = offset + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
    inside = min(offset, 0, *strides) == 0 and (not size or last < len(storage))
    require(inside and size <= len(storage) + 10**7, "a tensor is larger than its data")
    steps = [step * storage.itemsize for step in strides]
    array = np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize if size else 0, steps)
    return (array.view("<u2").astype(np.uint32) << 16).view(np.float32) if storage.dtype.kind == "V" else array


def _typed_tensor(storage: Any, offset: int, shape: Any, strides: Any, _: Any, __: Any, code: str, *___: Any) -> Any:
    require(code in DTYPES.values(), "unknown tensor type")
    return None if storage is None else _tensor(storage.view(code), offset, shape, strides)


def _tensor_subclass(rebuild: Any, _: Any, args: Any, state: Any) -> Any:
    require(isinstance(rebuild, Function), "not a tensor")
    state = state if isinstance(state, dict) else {}
    array: Any = state["_data"] if "_data" in state else rebuild(*args)
    if isinstance(array, np.ndarray) and "_sparse_size" in state:
        array = array.view(Array)
        array._sparse_size = tuple(state["_sparse_size"])
    return array


def _sparse_tensor(layout: str, parts: Any) -> Matrix | None:
    if layout == "torch.sparse_coo":
        layout, keys = "coo", "coords data shape"
    else:
        layout, keys = layout.removeprefix("torch.sparse_"), "indptr indices data shape"
    if layout != "coo" and (layout not in ("csr", "csc") or len(parts[3]) != 2):
        raise Refused(f"a batched or blocked torch.sparse_{layout!s:.10} tensor")
    return None if parts[0] is None else Matrix.of(layout, dict(zip(keys.split(), parts, strict=False)))


class Data(dict[str, Any]):
    """The fields of a PyG `Data`, which since PyG 2 lie in a store of their own."""

    edge_stores = ()  # by which the door knows a `Data`

    def __setstate__(self, state: Any) -> None:
        store = state["_store"].state if "_store" in state else {"_mapping": state}
        self.update({key.strip("_"): value for key, value in store["_mapping"].items() if value is not None})
        if "_num_nodes" in store:
            self["_num_nodes"] = store["_num_nodes"]


class BatchMaker(Inert):
    def __call__(self, *bases: Any) -> Data:
        return Data()


def _reconstruct(cls: Any, base: Any, state: Any) -> Any:
    require(isinstance(cls, type) and issubclass(cls, Foreign | Inert | Graph | Matrix | dict), "not a class")
    made: Any = cls.__new__(cls)
    for key, value in ({} if isinstance(made, Foreign) else state or {}).items():
        made[key] = value
    return made


_NUMPY = r"numpy\._?core\.(multiarray|numeric)\."
_BUILTIN = r"(builtins|__builtin__)\."
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    _NUMPY + "_reconstruct": lambda *_: Array(0, np.int8),
    _NUMPY + "_frombuffer": _from_buffer,
    _NUMPY + "scalar": _scalar,
    rf"_codecs\.encode|{_BUILTIN}(bytes|bytearray)": _bytes,
    r"copy_?reg\._reconstructor": _reconstruct,
    r"torch\._utils\._rebuild_parameter|torch\.serialization\._get_layout|torch\.Size": lambda a, *_: a,
    r"torch\._utils\._rebuild_tensor(_v2)?": _tensor,
    r"torch\._utils\._rebuild_tensor_v3": _typed_tensor,
    r"torch\._utils\._rebuild_wrapper_subclass": lambda *_: None,
    r"torch\._tensor\._rebuild_from_type_v2": _tensor_subclass,
    r"torch\.storage\._load_from_bytes": lambda data: loads(data),
    r"torch\._utils\._rebuild_sparse_tensor": _sparse_tensor,
}
ALLOWED: dict[str, Any] = {
    **{name: Function(function) for name, function in _FUNCTIONS.items()},
    **{_BUILTIN + kind.__name__: kind for kind in (dict, list, tuple, set, frozenset, int, float, complex)},
    **{rf"collections\.{kind.__name__}": kind for kind in (Counter, OrderedDict, defaultdict)},
    **{rf"networkx\.classes\.\w+\.(Ordered)?{name}": kind for name, kind in GRAPHS.items()},
    **{rf"scipy\.sparse\.\w+\.{name}_(matrix|array)": kind for name, kind in MATRICES.items()},
    **{rf"torch\.{name}Storage": code for name, code in STORAGES.items()},
    **{rf"torch\.{name}": code for name, code in DTYPES.items()},
    r"rdkit\.Chem\.(rdchem\.(RW)?Mol|PropertyMol\.PropertyMol)": Function(lambda data: Pickled(_bytes(data))),
    r"torch\.storage\.UntypedStorage": "u1",
    r"torch\.Tensor|torch_geometric\.(edge_index\.(EdgeIndex|SortOrder)|index\.Index)": Inert,
    r"torch_geometric\.data\.(data\.Data|batch\.Batch)": Data,
    r"torch_geometric\.data\.batch\.DynamicInheritanceGetter": BatchMaker,
    r"torch_geometric\.data\.(data\.Data(Edge|Tensor)Attr|storage\.(GlobalStorage|AttrType))": Inert,
    r"networkx\.classes\.(reportviews\.\w+View|coreviews\.(\w+View|Filter(Atlas|(Multi)?Adjacency)))": Inert,
    r"networkx\.classes\.(filters\.(show_nodes|no_filter)|function\.frozen)": Inert,
    r"numpy\.(dtype|ndarray|matrix|matrixlib\.defmatrix\.matrix)|torch\.device": Inert,
    r"datetime\.(date(time)?|time(delta|zone)?)|pathlib\.(_local\.)?\w*Path": Inert,
    _BUILTIN + "(object|range|xrange|slice|long)": Inert,
}


@lru_cache(1_000)
def _stand_in(name: str) -> Any:
    return next((stand_in for pattern, stand_in in ALLOWED.items() if re.fullmatch(pattern, name)), None)


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, storages: dict[str, bytes] | None) -> None:
        super().__init__(io.BytesIO(data), encoding="latin1")
        self.storages = storages
        self.types: dict[str, np.dtype] = {}
        self.foreign: list[str] = []

    def load(self) -> Any:
        try:
            content = super().load()
        except Exception:
            if not self.foreign:
                raise
            raise Refused(f"{self.foreign[-1]!r:.200}") from None  # which a stand-in needed, so this is no damage
        return set_aside(content, is_graph) if self.foreign else content

    def find_class(self, module: str, name: str) -> Any:
        if (stand_in := _stand_in(name := f"{module}.{name}")) is not None:
            return stand_in
        self.foreign.append(name)
        return Foreign.called(name)

    def persistent_load(self, pid: Any) -> np.ndarray | None:
        _, code, key = pid[:3]
        require(code in STORAGES.values() and not any(pid[5:]), "unknown tensor storage")
        self.types[key] = np.dtype(code)
        return None if self.storages is None else np.frombuffer(self.storages[key], code)


@cache
def _simple_opcodes(high: int) -> re.Pattern[bytes]:
    """Matches a run of opcodes of fixed size, but no STOP and no memo index over about 65,536 * `high`."""
    by_size = defaultdict(list)
    for op in pickletools.opcodes:
        if op.name not in ("STOP", "LONG_BINPUT"):
            by_size[op.arg.n if op.arg else 0].append(re.escape(op.code.encode("latin1")))
    runs = [b"[%s]%s" % (b"".join(by_size[size]), b"." * size) for size in (0, 1, 2, 4, 8)]
    return re.compile(rb"(?:%s|r..[\0-\x%02x]\0)*+" % (b"|".join(runs), high), re.DOTALL)


def _cut(data: bytes, stream: io.BytesIO) -> bytes:
    """The next pickle in the stream, checked, since the unpickler allocates any size that a file claims."""
    start, simple = stream.tell(), _simple_opcodes(min(len(data) >> 16, 255))
    while run := simple.match(data, stream.tell()):
        stream.seek(run.end())
        op, arg, _ = next(pickletools.genops(stream))
        if op.name == "STOP":
            break
        require(not op.name.endswith("PUT") or 0 <= arg <= len(data), "bad memo index")  # type: ignore[operator]
    return data[start : stream.tell()]


def loads(data: bytes, storages: dict[str, bytes] | None = None) -> Any:
    """The object in a pickle or an old .pt file, or the list of those in several pickles in a row."""
    if b"joblib.numpy_pickle" in data[:1000]:
        raise Refused("'joblib.numpy_pickle'")  # whose raw bytes would pass for damage
    stream, end = io.BytesIO(data), len(data.rstrip())
    objects = [_Unpickler(_cut(data, stream), storages).load()]
    if isinstance(objects[0], int) and objects[0] == TORCH_MAGIC:
        _, _, main, keys = (_cut(data, stream) for _ in range(4))
        # The storages come last, and only the main pickle knows the size of their elements.
        (survey := _Unpickler(main, None)).load()
        storages = {}
        for key in _Unpickler(keys, None).load():
            size = int.from_bytes(stream.read(8), "little") * survey.types[key].itemsize
            storages[key] = stream.read(size)
            require(len(storages[key]) == size, "a tensor is cut short")
        return _Unpickler(main, storages).load()
    while stream.tell() < end:
        objects.append(_Unpickler(_cut(data, stream), storages).load())
    return objects[0] if len(objects) == 1 else objects
