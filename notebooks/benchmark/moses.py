"""Time `evaluate`, with the molecule metrics, at the size of MOSES. `make moses` runs this for each of two models.

The "models" are two draws from MOSES's scaffold test set. What the real sets cost is cached piece by piece, so a run
that was stopped goes on where it was, and the second model shows what is left to pay.
"""

import gzip
import threading
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import click
import numpy as np
import psutil

import mmdlab

SAMPLES = 30_000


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
            readings.append(sum(process.memory_info().rss for process in [own, *own.children(recursive=True)]))
        time.sleep(0.2)


@click.command()
@click.argument("wheel", type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.IntRange(1), default=1, help="Which draw of samples to score.")
@click.option("--share", type=click.FloatRange(0.001, 1), default=1.0, help="The share of the full size.")
def main(wheel: Path, model: int, share: float) -> None:
    files = [unpacked(wheel, "test", share), unpacked(wheel, "test_scaffolds", share, model=model)]
    files.append(unpacked(wheel, "train", share))
    memory: list[int] = []
    threading.Thread(target=watch_memory, args=(memory,), daemon=True).start()
    start = time.perf_counter()
    reference, samples, train = map(mmdlab.read_graphs, files)
    read = time.perf_counter()
    result = mmdlab.evaluate(reference, {f"model {model}": samples}, train=train)
    end = time.perf_counter()
    click.echo(f"{len(samples):,} samples, {len(reference):,} test and {len(train):,} training molecules")
    click.echo(result.molecules[["model", "metric", "value", "real"]].to_string(index=False))
    click.echo(f"{read - start:,.0f} s to read and {end - read:,.0f} s to evaluate, in {max(memory) / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
