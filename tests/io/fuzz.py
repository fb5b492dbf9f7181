"""Mutate graph files, and check that each gives valid graphs or an `InputError`, in limited time and memory.

    python fuzz.py SEED TRIALS SECONDS FOLDER...

It changes the files in the folders, and puts them back. It is a process of its own, so that the limits are real.
"""

import io
import json
import re
import resource
import signal
import sys
import time
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from mmdlab import InputError, read_graphs

MOST_BYTES, MOST_SECONDS = 1_500_000_000, 10
NUMBERS = [b"0", b"-1", b"0.5", b"nan", b"1e400", b"9999", b"4294967296", b"9" * 30, b"", b"[]", b"null"]
OPTIONS = [{}, {}, {"symmetrize": True}, {"directed": True}, {"weighted": True}, {"threshold": 0.5}]


class TooSlow(BaseException):
    """Not an `Exception`, which a reader would take for damage."""


def too_slow(*_):
    raise TooSlow


def mutated(data, rng):
    if not data:
        return b"0"
    at, other = rng.integers(len(data), size=2)
    length = rng.geometric(0.1)
    match rng.integers(8):
        case 0:
            return data[:at]
        case 1:
            return data[:at] + data[at + length :]
        case 2:
            return data[:at] + data[other : other + length] + data[at:]
        case 3 if numbers := list(re.finditer(rb"\d+", data)):
            number = numbers[at % len(numbers)]
            return data[: number.start()] + NUMBERS[other % len(NUMBERS)] + data[number.end() :]
        case 4:
            return data[:at] + b"\xff\xff\xff\x7f" + data[at + 4 :]
        case 5:
            return data[:at] + data[other : other + 1] + data[at + 1 :]
    return data[:at] + bytes([rng.integers(256)]) + data[at + 1 :]


def damaged(data, rng):
    """Inside a zip archive as a rule, whose checksums would else keep every change from the parsers."""
    if data.startswith(b"PK") and rng.random() < 0.8:
        source, stream = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
        shares = np.array([member.file_size + 1 for member in source.infolist()])
        chosen = rng.choice(source.namelist(), p=shares / shares.sum())
        with zipfile.ZipFile(stream, "w") as archive:
            for name in source.namelist():
                archive.writestr(name, damaged(source.read(name), rng) if name == chosen else source.read(name))
        return stream.getvalue()
    for _ in range(rng.geometric(0.7)):
        data = mutated(data, rng)
    return data


def check_valid(graphs):
    """Compiled code trusts all of this."""
    u, v = graphs.sources.astype(np.int64), graphs.indices.astype(np.int64)
    arcs = u << 32 | v
    assert len(graphs) and (np.diff(arcs) > 0).all() and np.array_equal(np.sort(v << 32 | u), arcs)
    assert (u != v).all() and (graphs.owners[u] == graphs.owners[v]).all()
    assert len(graphs.indptr) == graphs.offsets[-1] + 1
    assert graphs.weights is None or np.isfinite(graphs.weights).all()
    for name in graphs.data_at(slice(0), slice(0)):
        assert len(getattr(graphs, name)) == (graphs.offsets[-1] if name.startswith("node") else len(arcs))


def outcome(path, options):
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    try:
        check_valid(read_graphs(path, **options))
        return "graphs"
    except InputError as error:
        # Running out of memory on a file this small is the reader's fault.
        blameless = not isinstance(error.__cause__, MemoryError) and path.name in str(error)
        return "refused" if blameless else f"{path.name}: {error}"
    except (Exception, TooSlow) as error:
        return f"{path.name}: {error!r}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def main(seed, trials, seconds, *folders):
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, too_slow)
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    paths = [path for folder in folders for path in sorted(Path(folder).iterdir())]
    outcomes, slowest, end = Counter(), 0.0, time.monotonic() + float(seconds)
    for trial in range(int(trials)):
        if time.monotonic() > end:
            break
        rng, path = np.random.default_rng([int(seed), trial]), paths[trial % len(paths)]
        file = rng.choice(sorted(path.iterdir())) if path.is_dir() else path
        whole = file.read_bytes()
        file.write_bytes(damaged(whole, rng))
        start = time.process_time()
        found = outcome(path, OPTIONS[rng.integers(len(OPTIONS))])
        slowest = max(slowest, time.process_time() - start)
        outcomes[found if found in ("graphs", "refused") else f"trial {trial}, {found}"] += 1
        file.write_bytes(whole)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(json.dumps({"outcomes": outcomes, "slowest seconds": round(slowest, 2), "peak MiB": peak}, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
