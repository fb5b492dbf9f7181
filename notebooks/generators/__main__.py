"""Train the generators and write notebooks/samples/. Run `python -m notebooks.generators --help`."""

import time
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

import click
import networkx as nx
import numpy as np
import torch

import mmdlab
from mmdlab._utils.files import NOTEBOOKS, save_json, write_text
from mmdlab.datasets import generate

from .base import Model, fit
from .edp_gnn import EDPGNN
from .gran import GRAN
from .graphrnn import GraphRNN

NODES = (20, 26)
SPLITS = {"train": 400, "validation": 100, "test": 200}
SAMPLES = 200
# A family's splits and models take the seeds that follow its own, so that no two share one.
SEEDS = {"community": 10, "barabasi_albert": 0, "watts_strogatz": 30, "erdos_renyi": 20}
MODELS: dict[str, type[Model]] = {"GraphRNN": GraphRNN, "GRAN": GRAN, "EDP-GNN": EDPGNN}
SETTINGS: dict[str, dict[str, Any]] = {
    "GraphRNN": {
        "network": {"max_nodes": NODES[1], "reach": 20, "node_width": 64, "edge_width": 32, "layers": 2},
        "training": {"steps": 4000, "batch": 16, "rate": 0.006},
    },
    "GRAN": {
        "network": {"max_nodes": NODES[1], "width": 32, "layers": 4, "components": 20, "rows": 2},
        "training": {"steps": 3500, "batch": 32, "rate": 0.004},
    },
    "EDP-GNN": {
        "network": {"channels": [2, 4, 2], "width": 16, "rounds": 4, "hidden": 16},
        "training": {"steps": 8000, "batch": 12, "rate": 0.003},
        "samplers": [
            {"step_size": step_size, "noise": noise, "moves": 80}
            for step_size, noise in product((0.15, 0.4), (1.0, 0.9, 0.8))
        ],
    },
}


def write(graphs: Iterable[nx.Graph], path: Path) -> None:
    write_text(path, "".join(nx.to_sparse6_bytes(graph, header=False).decode() for graph in graphs))


def tune(
    model: Model, samplers: list[dict[str, Any]], validation: list[nx.Graph], sizes: np.ndarray, seed: int
) -> dict[str, Any]:
    """The sampler with the least summed MMD² to the validation graphs. All meet the same random numbers."""
    tried = []
    for sampler in samplers:
        samples = model.sample(sizes, np.random.default_rng([seed, 1]), **sampler)
        tried.append(round(sum(mmdlab.score(validation, samples, protocol="gran").values()), 5))
    return {"sampler": samplers[np.argmin(tried)], "validation_mmd2": tried}


def run(family: str, name: str, folder: Path) -> None:
    """Write a family's real graphs, one model's samples and, last, the record that marks the run finished."""
    started = time.process_time()
    seeds = {part: SEEDS[family] + i for i, part in enumerate((*SPLITS, *MODELS), 1)}
    real = {split: list(generate(family, n, nodes=NODES, rng=seeds[split])) for split, n in SPLITS.items()}
    for split, graphs in real.items():
        write(graphs, folder / f"{split}.s6")

    settings, rng = SETTINGS[name], np.random.default_rng(seeds[name])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seeds[name])
        model = MODELS[name](**settings["network"])
    chosen = fit(model, real["train"], real["validation"], rng=rng, **settings["training"])
    sizes = rng.choice([len(graph) for graph in real["train"]], SAMPLES)
    if "samplers" in settings:
        chosen |= tune(model, settings["samplers"], real["validation"], sizes[:50], seeds[name])
    write(model.sample(sizes, rng, **chosen.get("sampler", {})), folder / f"{name}.s6")
    record = {
        "model": f"{name}: a small re-implementation, not the authors' model",
        "family": family,
        "nodes": NODES,
        "counts": SPLITS | {name: SAMPLES},
        "seeds": {part: seeds[part] for part in (*SPLITS, name)},
        **settings,
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "chosen": chosen,
        "torch": torch.__version__,
        "cpu_seconds": round(time.process_time() - started),
    }
    save_json(folder / f"{name}.json", "generator_run", 1, record)


@click.command()
@click.option("--family", "families", type=click.Choice(list(SEEDS)), multiple=True, help="Default: all.")
@click.option("--model", "models", type=click.Choice(list(MODELS)), multiple=True, help="Default: all.")
@click.option("--force", is_flag=True, help="Repeat finished runs too.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=NOTEBOOKS / "samples",
    help="Default: notebooks/samples.",
)
def main(families: tuple[str, ...], models: tuple[str, ...], force: bool, out: Path) -> None:
    """Train small re-implementations of GraphRNN, GRAN and EDP-GNN, and write their samples."""
    for family, name in product(families or SEEDS, models or MODELS):
        record, samples = out / family / f"{name}.json", out / family / f"{name}.s6"
        if record.exists() and samples.exists() and not force:
            click.echo(f"{family}, {name}: already finished; --force repeats it")
        else:
            click.echo(f"{family}, {name}: training")
            run(family, name, out / family)


if __name__ == "__main__":
    # The order of floating-point sums, and so every sample, depends on the number of threads.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # saturated gates otherwise slow the arithmetic down
    main()
