"""Graph features from a GIN: random, or trained without labels by GraphCL or InfoGraph."""

from .._utils.errors import InputError

try:
    import safetensors  # noqa: F401
    import torch  # noqa: F401
except ImportError as error:
    raise InputError(
        'Learned features need torch and safetensors. Install mmdlab\'s extra: pip install ".[learned]"'
    ) from error

from . import benchmarks, study
from .augmentations import AUGMENTATIONS
from .encoder import Encoder
from .training import fit_encoder

__all__ = ["AUGMENTATIONS", "Encoder", "benchmarks", "fit_encoder", "study"]
