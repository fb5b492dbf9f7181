"""GraphRNN (You et al., 2018): one GRU adds nodes in breadth-first order, another draws each one's edges."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad
from torch.nn.utils.rnn import pack_padded_sequence

from .base import Model, Rng, coins, decode, mlp


def bfs_rows(adjacency: np.ndarray, rng: Rng) -> np.ndarray:
    """Under a random breadth-first order, row i says which of the nodes i, i - 1, ... node i + 1 joins.

    The last row is empty and ends the graph. As published, only the first node's component is kept.
    """
    shuffle = rng.permutation(len(adjacency))
    shuffled = adjacency[shuffle][:, shuffle]
    order = [0]
    for node in order:
        order += [other for other in shuffled[node].nonzero()[0].tolist() if other not in order]
    later, earlier = np.tril(shuffled[order][:, order]).nonzero()
    rows = np.zeros((len(order), len(order)), np.float32)
    rows[later - 1, later - 1 - earlier] = 1
    return rows


class GraphRNN(Model):
    """A node may join the `reach` nodes before it. The model decides for itself when a graph ends."""

    def __init__(self, *, max_nodes: int, reach: int, node_width: int, edge_width: int, layers: int) -> None:
        super().__init__()
        self.max_nodes, self.reach = max_nodes, reach
        self.node_in = nn.Sequential(nn.Linear(reach, node_width), nn.ReLU())
        self.node_gru = nn.GRU(node_width, node_width, layers, batch_first=True)
        self.node_out = mlp(node_width, node_width, edge_width)
        self.edge_in = nn.Sequential(nn.Linear(1, 8), nn.ReLU())
        self.edge_gru = nn.GRU(8, edge_width, batch_first=True)
        self.edge_out = mlp(edge_width, edge_width // 2, 1)
        for name, weight in self.named_parameters():
            if "weight" in name:
                nn.init.xavier_uniform_(weight, gain=1 if "gru" in name else 2**0.5)
            elif "gru" in name:
                nn.init.constant_(weight, 0.25)

    def log_likelihood(self, sequences: Sequence[np.ndarray]) -> Tensor:
        """The summed log-probability of these results of `bfs_rows`, by teacher forcing."""
        counts = torch.tensor([len(each) for each in sequences])
        rows = torch.zeros(len(sequences), int(counts.max()), self.reach)
        for slot, each in zip(rows.numpy(), sequences, strict=True):
            slot[: len(each), : len(each)] = each[:, : self.reach]
        graph, row = (torch.arange(rows.shape[1]) < counts[:, None]).nonzero().T
        states, _ = self.node_gru(self.node_in(pad(rows[:, :-1], (0, 0, 1, 0), value=1)))

        longest_first = row.argsort(descending=True, stable=True)
        graph, row = graph[longest_first], row[longest_first]
        bits, lengths = rows[graph, row, :, None], (row + 1).clamp(max=self.reach)
        targets = pack_padded_sequence(bits, lengths, batch_first=True)
        previous = pack_padded_sequence(pad(bits, (0, 0, 1, 0), value=1), lengths, batch_first=True)
        start = self.node_out(states[graph, row])[None]
        outputs, _ = self.edge_gru(previous._replace(data=self.edge_in(previous.data)), start)
        return -binary_cross_entropy_with_logits(self.edge_out(outputs.data), targets.data, reduction="sum")

    def loss(self, graphs: Sequence[np.ndarray], rng: Rng) -> Tensor:
        """Nats a node."""
        return -self.log_likelihood([bfs_rows(graph, rng) for graph in graphs]) / sum(map(len, graphs))

    @torch.no_grad()
    def sample(self, sizes: np.ndarray, rng: Rng) -> list[nx.Graph]:
        count = len(sizes)
        adjacency = torch.zeros(count, self.max_nodes, self.max_nodes, dtype=torch.bool)
        row, node_state = torch.ones(count, 1, self.reach), None
        growing = torch.ones(count, dtype=torch.bool)
        for node in range(1, self.max_nodes):
            output, node_state = self.node_gru(self.node_in(row), node_state)
            edge_state = self.node_out(output).transpose(0, 1)
            row, bit = torch.zeros_like(row), torch.ones(count, 1, 1)
            for back in range(min(node, self.reach)):
                output, edge_state = self.edge_gru(self.edge_in(bit), edge_state)
                bit = coins(self.edge_out(output), rng).float()
                row[:, 0, back] = bit.flatten()
                adjacency[:, node, node - 1 - back] = growing & bit.flatten().bool()
            growing &= adjacency[:, node].any(1)
        return [decode(each) for each in adjacency]
