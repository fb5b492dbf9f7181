"""Time the molecule metrics at the size of MOSES. `make moses` runs this once for each of two models.

The "models" are two draws from MOSES's scaffold test set. What the real sets cost is cached chunk by chunk, so a run
that was stopped goes on where it was, and the second model shows what is left to pay.
"""

import gzip
import resource
import time
import zipfile
from pathlib import Path

import click
import numpy as np
from joblib import cpu_count
from joblib.externals.loky import get_reusable_executor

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


@click.command()
@click.argument("wheel", type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.IntRange(1), default=1, help="Which draw of samples to score.")
@click.option("--share", type=click.FloatRange(0.001, 1), default=1.0, help="The share of the full size.")
def main(wheel: Path, model: int, share: float) -> None:
    files = [unpacked(wheel, "test", share), unpacked(wheel, "test_scaffolds", share, model=model)]
    files.append(unpacked(wheel, "train", share))
    start = time.perf_counter()
    reference, samples, train = map(mmdlab.read_graphs, files)
    read = time.perf_counter()
    values = mmdlab.molecule_metrics(reference, samples, train)
    end = time.perf_counter()
    get_reusable_executor(reuse=True).shutdown()  # a worker's use is reported only once it has ended
    own, workers = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    processor = sum(usage.ru_utime + usage.ru_stime for usage in (own, workers))
    memory = (own.ru_maxrss + cpu_count() * workers.ru_maxrss) / 2**20
    click.echo(
        f"Model {model}: {len(samples):,} samples, {len(reference):,} test and {len(train):,} training molecules"
    )
    click.echo(", ".join(f"{name} {value:.4g}" for name, value in values.items()))
    click.echo(f"{read - start:,.0f} s to read and {end - read:,.0f} s to score; {processor:,.0f} s of processor time")
    click.echo(f"At most {memory:.1f} GB: {own.ru_maxrss / 2**20:.1f} in this process, the rest in its workers")


if __name__ == "__main__":
    main()
