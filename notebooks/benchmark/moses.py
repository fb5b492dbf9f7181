"""Time `evaluate`, with the molecule metrics, at the size of MOSES, against an earlier release. `make moses` runs this.

The "models" are draws from MOSES's scaffold test set. The first finds an empty cache, and a further one shows what is
left to pay. Each timing is a process of its own, and is kept beside the wheel, so a run that was stopped resumes.
"""

import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from collections import defaultdict
from contextlib import suppress
from itertools import product
from pathlib import Path

import click
import numpy as np
import psutil

import mmdlab

SAMPLES = 30_000
# The code, the protocol and the model. Each run of the earlier release lies amid those that it is compared with.
TURNS = [
    ("today", "calibrated", 1),
    ("earlier", "calibrated", 1),
    ("today", "gran", 1),
    ("today", "calibrated", 2),
    ("today", "gran", 2),
    ("today", "calibrated", 3),
    ("earlier", "calibrated", 2),
    ("today", "gran", 3),
    ("today", "calibrated", 4),
    ("today", "gran", 4),
]
WARM_UP = 0.002  # the share of a run that only compiles the loops
FILE = click.Path(exists=True, path_type=Path, resolve_path=True)
WHEEL = click.argument("wheel", type=FILE)
SHARE = click.option("--share", type=click.FloatRange(0.001, 1), default=1.0, help="The share of the full size.")


def unpacked(wheel: Path, split: str, share: float, *, model: int = 0) -> Path:
    """A random share of one of the wheel's files, or a model's samples from it, as a file of its own."""
    path = wheel.parent / f"{split}-{share}-{model}.csv"
    if not path.exists():
        with zipfile.ZipFile(wheel) as archive:
            header, *lines = gzip.decompress(archive.read(f"moses/dataset/data/{split}.csv.gz")).splitlines()
        count = round(share * (SAMPLES if model else len(lines)))
        chosen = np.sort(np.random.default_rng(model).permutation(len(lines))[:count])
        path.with_suffix(".part").write_bytes(b"\n".join([header, *(lines[i] for i in chosen)]))
        path.with_suffix(".part").replace(path)
    return path


def watch_memory(readings: list[int]) -> None:
    """Note the resident bytes of this process and its workers together, five times a second."""
    own = psutil.Process()
    while True:
        with suppress(psutil.NoSuchProcess):
            processes = [own, *own.children(recursive=True)]  # which is slow, and so is done once a second
            for _ in range(5):
                readings.append(sum(process.memory_info().rss for process in processes))
                time.sleep(0.2)


@click.group()
def main() -> None:
    pass


@main.command()
@WHEEL
@SHARE
@click.option("--model", type=click.IntRange(1), default=1, help="Which draw of samples to score.")
@click.option("--protocol", default="calibrated")
def once(wheel: Path, share: float, model: int, protocol: str) -> None:
    """One evaluation, from the files to the result. The last line of the output is its timing, as JSON."""
    files = [unpacked(wheel, "test", share), unpacked(wheel, "test_scaffolds", share, model=model)]
    files.append(unpacked(wheel, "train", share))
    memory: list[int] = []
    threading.Thread(target=watch_memory, args=(memory,), daemon=True).start()
    start = time.perf_counter()
    reference, samples, train = map(mmdlab.read_graphs, files)
    read = time.perf_counter()
    result = mmdlab.evaluate(reference, {f"model {model}": samples}, train=train, protocol=protocol)
    timing = {"seconds": time.perf_counter() - start, "reading": read - start, "gb": max(memory) / 1e9}
    click.echo(f"{len(samples):,} samples, {len(reference):,} test and {len(train):,} training molecules")
    click.echo(result.summary[["mmd2", "error"]].to_string())
    click.echo(result.scores[["protocol", "descriptor", "mmd2", "baseline"]].to_string(index=False))
    click.echo(result.molecules[["metric", "value", "real"]].to_string(index=False))
    click.echo(f"Subsampled: {result.settings['subsampled']}")
    click.echo(json.dumps(timing))


def timing(wheel: Path, code: Path, share: float, protocol: str, model: int) -> dict[str, float]:
    """One run of the package in the folder `code`, on what it has cached under this protocol. An edit starts anew."""
    source = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(code.glob("mmdlab/**/*.py"))))).hexdigest()
    folder = wheel.parent / f"{source[:12]}-{share}"
    cache, log = folder / protocol, folder / f"{protocol}-{model}.txt"

    def run(share: float) -> str:
        command = [__file__, "once", str(wheel), f"--share={share}", f"--model={model}", f"--protocol={protocol}"]
        environment = os.environ | {"PYTHONPATH": str(code), "MMDLAB_CACHE": str(cache)}
        return subprocess.check_output([sys.executable, *command], env=environment, text=True)

    folder.mkdir(exist_ok=True)
    if not any(folder.glob("*.txt")):
        run(WARM_UP)
        shutil.rmtree(cache, ignore_errors=True)
    if not log.exists():
        click.echo(f"Timing model {model} under the {protocol} protocol, with {code}", err=True)
        before = set(cache.glob("*/*"))
        try:
            log.with_suffix(".part").write_text(run(share), encoding="utf-8")
        except BaseException:  # what a stopped run stored would flatter its next timing
            for entry in set(cache.glob("*/*")) - before:
                entry.unlink()
            raise
        log.with_suffix(".part").replace(log)
    return json.loads(log.read_text(encoding="utf-8").splitlines()[-1])


@main.command()
@WHEEL
@click.argument("earlier", type=FILE)
@SHARE
def ratios(wheel: Path, earlier: Path, share: float) -> None:
    """How many times as fast this package is as the one in the folder EARLIER. The two take turns."""
    today, runs = Path(mmdlab.__file__).parents[1], defaultdict(list)
    for code, protocol, model in TURNS:
        found = timing(wheel, earlier if code == "earlier" else today, share, protocol, model)
        runs[code, protocol, "First" if model == 1 else "Further"].append(found)
    for which, protocol in product(("First", "Further"), ("calibrated", "gran")):
        (old,), new = runs["earlier", "calibrated", which], runs["today", protocol, which]
        seconds, gb = np.median([run["seconds"] for run in new]), max(run["gb"] for run in new)
        click.echo(
            f"{which} model, {protocol}: {seconds:,.0f} s in {gb:.1f} GB, against {old['seconds']:,.0f} s in "
            f"{old['gb']:.1f} GB: {old['seconds'] / seconds:.2f} times as fast"
        )
    click.echo(
        "A further model's time is the median of three, which together take about as long as the earlier release's "
        "one. That release is not timed under gran, where it does the same work and also sums over all pairs of "
        "training graphs, so those ratios are lower bounds."
    )


if __name__ == "__main__":
    main()
