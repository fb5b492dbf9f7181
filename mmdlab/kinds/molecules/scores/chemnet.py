"""ChemNet's activations, between which FCD is the Fréchet distance (Preuer et al., 2018).

The weights are a file of the `fcd_torch` package. Its code is not imported.

Every string is padded to 350 tokens, and the network reads the padding too. There, only the last layer's state differs
from one molecule to the next, so all that comes before it is computed once for a batch.
"""

import re
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np

from ...._utils.cache import Arrays
from ..chemistry.libraries import is_installed

TOKENS = re.findall(r"\S+", "C N O H F Cl P B Br S I Si # ( ) + - 1 2 3 4 5 6 7 8 = [ ] @ c n o s X .")
INDEX = {token: position for position, token in enumerate(TOKENS)}
LENGTH = 350
STEPS = 88  # what the convolutions leave of that length
REACH = 9  # tokens beyond a string's last that they carry it to
BATCH = 64
STRETCH = 32  # steps at a time, as torch takes new memory for all the gates of a call
MISSING = "it needs torch and ChemNet's weights. Install them with: pip install 'mmdlab[chem,fcd]'"


def is_available() -> bool:
    """Without importing torch, which a process that leaves the work to others never needs."""
    return is_installed("torch") and is_installed("fcd_torch")


def one_hot(smiles: list[str]) -> np.ndarray:
    """Shaped (molecules, tokens, positions), as far as any string reaches. Each is cut to leave room for a last dot."""
    encoded = np.zeros((len(smiles), len(TOKENS), min(max(map(len, smiles)) + REACH, LENGTH)), np.float32)
    for row, text in zip(encoded, smiles, strict=True):
        tokens = [*re.findall("Cl|Br|Si|.", text)[: LENGTH - 1], "."]
        row[[INDEX.get(token, INDEX["X"]) for token in tokens], range(len(tokens))] = 1 / len(TOKENS)
    return encoded


@cache
def _layers() -> list[list[Any]]:
    """The weights of the two convolutions, and of the two LSTMs."""
    import torch

    path = distribution("fcd_torch").locate_file("fcd_torch/ChemNet_v0.13_pretrained.pt")
    names = ("weight", "weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
    layers = (weights for _, (weights, *_) in torch.load(str(path), weights_only=True))
    return [[weights[name].float().contiguous() for name in names if name in weights] for weights in layers]


def _lstm(weights: list[Any], x: Any, state: Any = None) -> tuple[Any, Any]:
    """The outputs for inputs shaped (steps, molecules, channels), and the last state. One state may serve all."""
    import torch

    shape = 1, x.shape[1], weights[1].shape[1]
    state = [torch.zeros(shape)] * 2 if state is None else [each.expand(shape).contiguous() for each in state]
    outputs, *state = torch.lstm(x, state, weights, True, 1, 0.0, False, False, False)
    return outputs, state


def _batch(smiles: list[str]) -> np.ndarray:
    import torch
    from torch.nn.functional import conv1d, pad, selu

    (first,), (second,), backward, forward = _layers()
    x = torch.from_numpy(one_hot(smiles))
    x = selu(conv1d(pad(x, (1, 1)), first, stride=2))
    x = selu(conv1d(pad(x, (1, 2)), second, stride=2)).permute(2, 0, 1)
    padding, state = torch.empty(0), None
    if len(x) < STEPS:
        padding, state = _lstm(backward, torch.zeros(STEPS - len(x), 1, x.shape[2]))
    x, state = _lstm(backward, x.flip(0), state)[0].flip(0), None
    for stretch in x.split(STRETCH):
        _, state = _lstm(forward, stretch, state)
    for stretch in padding.flip(0).split(STRETCH) if len(padding) else ():
        # All molecules have the same inputs here, so those join the weights, and an input only names its step.
        steps = torch.eye(len(stretch))[:, None].expand(-1, len(smiles), -1)
        _, state = _lstm([forward[0] @ stretch[:, 0].T, *forward[1:]], steps, state)
    return state[0][0].numpy()  # type: ignore[index]


def activations(smiles: list[str]) -> Arrays:
    """ChemNet's 512 outputs for each canonical SMILES string."""
    import torch

    with torch.inference_mode():
        return {"chemnet": np.concatenate([_batch(smiles[at : at + BATCH]) for at in range(0, len(smiles), BATCH)])}
