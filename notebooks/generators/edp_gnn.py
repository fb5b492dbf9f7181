"""EDP-GNN (Niu et al., 2020): an equivariant score network, sampled by annealed Langevin dynamics."""

from collections.abc import Sequence
from itertools import pairwise

import networkx as nx
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from .base import Model, Rng, decode, mlp, padded

SIGMAS = torch.tensor([1.6, 0.8, 0.6, 0.4, 0.2, 0.1])


def symmetric_noise(shape: Sequence[int], rng: Rng) -> Tensor:
    lower = torch.from_numpy(rng.standard_normal(shape, np.float32)).tril(-1)
    return lower + lower.mT


def real_pairs(sizes: np.ndarray) -> Tensor:
    """One for each pair of distinct nodes that are not padding, and zero elsewhere."""
    real = torch.arange(sizes.max()) < torch.from_numpy(sizes)[:, None]
    return real[:, :, None] * real[:, None, :] * (1 - torch.eye(sizes.max()))


def standardised(h: Tensor, shares: Tensor) -> Tensor:
    """Each feature with mean 0 and variance 1 over a graph's nodes, weighted by `shares`.

    Otherwise what all nodes have in common swamps what tells them apart, and training stalls.
    """
    centred = h - shares @ h
    return centred * (shares @ centred.square() + 1e-3).rsqrt()


class LevelLinear(nn.Module):
    """A linear map of (graph, channel, position) arrays, with a gain and a bias for each noise level."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs) / inputs**0.5)
        self.gain = nn.Parameter(torch.ones(len(SIGMAS), outputs, 1))
        self.bias = nn.Parameter(torch.zeros(len(SIGMAS), outputs, 1))

    def forward(self, x: Tensor, level: Tensor) -> Tensor:
        return torch.baddbmm(self.bias[level], self.gain[level] * self.weight, x)


class Layer(nn.Module):
    """A multi-channel GIN infers node features, and an MLP turns each pair of them into new channels."""

    def __init__(self, inputs: int, outputs: int, *, width: int, rounds: int, hidden: int) -> None:
        super().__init__()
        self.start = LevelLinear(width + inputs, width)
        self.epsilon = nn.Parameter(torch.zeros(rounds))
        self.updates = nn.ModuleList(mlp(inputs * width, 2 * width, width, activation=nn.SiLU) for _ in range(rounds))
        self.readout = mlp((rounds + 1) * width, 2 * width, width, activation=nn.SiLU)
        # One linear map of [channels_ij, x_i, x_j], in parts, so that the nodes' part is not redone per pair.
        self.from_pair, self.from_ends = LevelLinear(inputs, hidden), LevelLinear(width, 2 * hidden)
        self.to_channels = LevelLinear(hidden, outputs)

    def forward(self, channels: Tensor, x: Tensor, mask: Tensor, level: Tensor) -> tuple[Tensor, Tensor]:
        graphs, inputs, n, _ = channels.shape
        # A fixed scale keeps sums over some twenty nodes near 1.
        links = (channels / 4).transpose(1, 2).reshape(graphs, n * inputs, n)
        real = mask.amax(2, keepdim=True)
        shares = (real / real.sum(1, keepdim=True)).mT
        states = [self.start(torch.cat((x, links.sum(2).view(graphs, n, inputs)), 2).mT, level).mT]
        for epsilon, update in zip(self.epsilon, self.updates, strict=True):
            h = states[-1]
            gathered = (links @ h).view(graphs, n, inputs, -1) + (1 + epsilon) * h[:, :, None]
            states.append(standardised(update(gathered.flatten(2)), shares).tanh())
        x = self.readout(torch.cat(states, 2))

        first, second = self.from_ends(x.mT, level).chunk(2, 1)
        ends = first[..., :, None] + second[..., None, :]
        hidden = silu(self.from_pair(channels.flatten(2), level) + ends.flatten(2))
        new = self.to_channels(hidden, level).unflatten(2, (n, n))
        return (new + new.mT) * mask[:, None], x


class EDPGNN(Model):
    def __init__(self, *, channels: Sequence[int], width: int, rounds: int, hidden: int) -> None:
        super().__init__()
        self.width = width
        self.layers = nn.ModuleList(
            Layer(a, b, width=width, rounds=rounds, hidden=hidden) for a, b in pairwise((2, *channels))
        )
        self.mix, self.out = LevelLinear(2 + sum(channels), hidden), LevelLinear(hidden, 1)

    def score(self, noisy: Tensor, mask: Tensor, level: Tensor) -> Tensor:
        """The gradient of the log-density of graphs under noise SIGMAS[level].

        It equals (E[A | Ã] - Ã) / σ², and an entry's own value adds (Ã - ½) / σ² to the log-odds of its
        edge. So the network has only to learn what the rest of the graph adds.
        """
        variance = SIGMAS[level, None, None] ** 2
        evidence = (noisy - 0.5) / variance
        guess = evidence.sigmoid()
        stack = [torch.stack((guess, 1 - guess), 1) * mask[:, None]]
        x = torch.zeros(*noisy.shape[:2], self.width)
        for layer in self.layers:
            channels, x = layer(stack[-1], x, mask, level)
            stack.append(channels)
        prior = self.out(silu(self.mix(torch.cat(stack, 1).flatten(2), level)), level).view_as(noisy)
        return ((prior + evidence).sigmoid() - noisy) / variance * mask

    def loss(self, graphs: Sequence[np.ndarray], rng: Rng) -> Tensor:
        """Denoising score matching, ½σ²‖s(A + σZ) + Z/σ‖² a node, with the levels taken in turn."""
        sizes = np.array([len(graph) for graph in graphs])
        mask = real_pairs(sizes)
        level = (torch.arange(len(graphs)) + int(rng.integers(len(SIGMAS)))) % len(SIGMAS)
        sigma, noise = SIGMAS[level, None, None], symmetric_noise(mask.shape, rng) * mask
        score = self.score(padded(graphs, sizes.max()) + sigma * noise, mask, level)
        return (sigma * score + noise).square().sum() / (2 * sizes.sum())

    @torch.no_grad()
    def sample(
        self, sizes: np.ndarray, rng: Rng, *, step_size: float = 0.3, noise: float = 1.0, moves: int = 80
    ) -> list[nx.Graph]:
        """At each level, `moves` Langevin steps of α = step_size·σ², with their noise scaled by `noise`."""
        graphs = []
        # Small batches stay in the processor's cache.
        for start in range(0, len(sizes), 50):
            mask = real_pairs(sizes[start : start + 50])
            noisy = symmetric_noise(mask.shape, rng).abs() * mask
            for level, sigma in enumerate(SIGMAS):
                alpha = step_size * sigma**2
                for _ in range(moves):
                    noisy += noise * (2 * alpha).sqrt() * symmetric_noise(mask.shape, rng) * mask
                    noisy += alpha * self.score(noisy, mask, torch.full((len(mask),), level))
            graphs += [decode(each > 0.5) for each in noisy]
        return graphs
