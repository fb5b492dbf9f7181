"""GRAN (Liao et al., 2019): an attentive GNN reads the graph so far, and a mixture draws the next row."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, one_hot

from .base import Model, Rng, coins, decode, mlp, padded


class Round(nn.Module):
    """One round of gated messages, summed at each node and taken in by a GRU cell."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.message = mlp(width + 4, width, width)
        self.attention = mlp(width + 4, width, width)
        self.update = nn.GRUCell(width, width)

    def forward(self, h: Tensor, source: Tensor, target: Tensor, kinds: Tensor) -> Tensor:
        z = torch.cat((h.index_select(0, source) - h.index_select(0, target), kinds), 1)
        messages = self.message(z) * self.attention(z).sigmoid()
        return self.update(torch.zeros_like(h).index_add_(0, target, messages), h)


class GRAN(Model):
    """One node a step, in depth-first order. Training scores `rows` random steps of each graph."""

    def __init__(self, *, max_nodes: int, width: int, layers: int, components: int, rows: int) -> None:
        super().__init__()
        self.max_nodes, self.rows = max_nodes, rows
        self.embed = nn.Linear(max_nodes, width)
        self.rounds = nn.ModuleList(Round(width) for _ in range(layers))
        self.theta = mlp(width, width, width, components)
        self.alpha = mlp(width, width, width, components)

    def encode(self, graph: nx.Graph) -> np.ndarray:
        order: list[int] = []
        for component in sorted(nx.connected_components(graph), key=len, reverse=True):
            order += nx.dfs_preorder_nodes(graph, max(sorted(component), key=graph.degree))
        return nx.to_numpy_array(graph, order, dtype=bool)

    def forward(self, adjacency: Tensor, new: Tensor) -> tuple[Tensor, Tensor]:
        """For node `new` of each graph: log mixture weights (graph, k) and edge logits (graph, node, k).

        Only the lower triangle's rows before `new` are read.
        """
        nodes = torch.arange(self.max_nodes)
        old, is_new = nodes < new[:, None], nodes == new[:, None]
        present = old | is_new
        known = adjacency.tril(-1) & old[:, :, None]
        links = known | (is_new[:, :, None] & old[:, None, :])

        # The graphs so far become one disjoint union, so that no work goes into padding.
        number = present.flatten().cumsum(0).view_as(present) - 1
        graph, i, j = (links | links.mT).nonzero().T
        source, target = number[graph, i], number[graph, j]
        age = one_hot(is_new[present].long(), 2).float()
        kinds = torch.cat((age[source], age[target]), 1)
        h = self.embed(known[present].float()) * age[:, :1]
        for depth, layer in enumerate(self.rounds):
            h = layer(h.relu() if depth else h, source, target, kinds)

        graph, j = old.nonzero().T
        gaps = h.index_select(0, number[graph, new[graph]]) - h.index_select(0, number[graph, j])
        pairs = torch.cat((self.alpha(gaps), self.theta(gaps)), 1)
        alpha, theta = pairs.new_zeros(*old.shape, pairs.shape[1]).index_put((graph, j), pairs).chunk(2, 2)
        return (alpha.sum(1) / new[:, None]).log_softmax(1), theta

    def log_likelihood(self, adjacency: Tensor, new: Tensor) -> Tensor:
        """For each graph, log Σ_k α_k Π_j Bernoulli(a_j; sigmoid θ_jk), where a is its row `new`."""
        log_alpha, theta = self(adjacency, new)
        signs = 2.0 * adjacency[torch.arange(len(new)), new] - 1
        old = torch.arange(self.max_nodes) < new[:, None]
        return (log_alpha + (logsigmoid(signs[..., None] * theta) * old[..., None]).sum(1)).logsumexp(1)

    def loss(self, graphs: Sequence[np.ndarray], rng: Rng) -> Tensor:
        """Nats a node."""
        new = torch.from_numpy(rng.integers(1, np.repeat([len(graph) for graph in graphs], self.rows)))
        return -self.log_likelihood(padded(graphs, self.max_nodes).repeat_interleave(self.rows, 0), new).mean()

    @torch.no_grad()
    def sample(self, sizes: np.ndarray, rng: Rng) -> list[nx.Graph]:
        count = len(sizes)
        adjacency = torch.zeros(count, self.max_nodes, self.max_nodes, dtype=torch.bool)
        for node in range(1, sizes.max()):
            log_alpha, theta = self(adjacency, torch.full((count,), node))
            component = (log_alpha + torch.from_numpy(rng.gumbel(size=log_alpha.shape))).argmax(1)
            adjacency[:, node, :node] = coins(theta[torch.arange(count), :node, component], rng)
        return [decode(each[:n, :n]) for each, n in zip(adjacency, sizes, strict=True)]
