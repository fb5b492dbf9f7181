"""What the three generators share: an interface and a training loop."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
import torch
from torch import Tensor, nn

Rng = np.random.Generator


class Model(nn.Module, ABC):
    """A generative model of graphs. Apart from the initial weights, all its randomness comes from `rng`."""

    def encode(self, graph: nx.Graph) -> np.ndarray:
        """The adjacency matrix that `loss` takes."""
        return nx.to_numpy_array(graph, dtype=bool)

    @abstractmethod
    def loss(self, graphs: Sequence[np.ndarray], rng: Rng) -> Tensor:
        """The training objective on one batch."""

    @abstractmethod
    def sample(self, sizes: np.ndarray, rng: Rng) -> list[nx.Graph]:
        """A graph for each of `sizes`, which are node counts drawn from the training set."""


def mlp(*widths: int, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    layers = [layer for a, b in pairwise(widths) for layer in (nn.Linear(a, b), activation())]
    return nn.Sequential(*layers[:-1])


def padded(graphs: Sequence[np.ndarray], size: int) -> Tensor:
    stack = np.zeros((len(graphs), size, size), bool)
    for slot, graph in zip(stack, graphs, strict=True):
        slot[: len(graph), : len(graph)] = graph
    return torch.from_numpy(stack)


def coins(logits: Tensor, rng: Rng) -> Tensor:
    """Independent draws, each true with probability sigmoid(logit)."""
    return torch.from_numpy(rng.logistic(size=logits.shape)) < logits


def decode(adjacency: Tensor) -> nx.Graph:
    """The graph of a lower triangle without its isolated nodes, which all three published samplers delete."""
    graph = nx.from_edgelist(adjacency.tril(-1).nonzero().tolist())
    return nx.convert_node_labels_to_integers(graph, ordering="sorted")


def fit(
    model: Model,
    train: Sequence[nx.Graph],
    validation: Sequence[nx.Graph],
    *,
    steps: int,
    batch: int,
    rate: float,
    rng: Rng,
) -> dict[str, Any]:
    """Train with Adam, and keep the best of ten evenly spaced checkpoints by validation loss."""
    graphs, held_out = [model.encode(g) for g in train], [model.encode(g) for g in validation]
    optimiser = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=True)
    losses: dict[int, float] = {}
    weights = {}
    for step in range(1, steps + 1):
        optimiser.param_groups[0]["lr"] = rate * min(20 * step / steps, 1, 2 * (1 - (step - 1) / steps))
        optimiser.zero_grad()
        model.loss([graphs[i] for i in rng.integers(len(graphs), size=batch)], rng).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, error_if_nonfinite=True, foreach=True)
        optimiser.step()
        if 10 * step % steps < 10:
            # Every checkpoint meets the same orders and noise, so that their losses can be compared.
            same = np.random.default_rng(0)
            with torch.no_grad():
                losses[step] = float(np.mean([model.loss(held_out, same).item() for _ in range(4)]))
            weights[step] = deepcopy(model.state_dict())
    best = min(losses, key=losses.__getitem__)
    model.load_state_dict(weights[best])
    return {"checkpoint": best, "validation_loss": {step: round(loss, 5) for step, loss in losses.items()}}
