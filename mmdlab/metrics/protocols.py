"""The published evaluation protocols, as data."""

from typing import NamedTuple

from ..descriptors.record import Measure


class Protocol(NamedTuple):
    measures: tuple[Measure, ...]
    unbiased: bool = False
    epsilon: float = 0.0  # added to a histogram's divisor
    ranged: bool = False  # the largest MMD² over multiples of the data's scale; `bandwidth` is one more multiple


_GRAPHRNN = (
    Measure("degree", None, "gaussian_emd", 1.0),
    Measure("clustering", 100, "gaussian_emd", 10.0),
    Measure("orbit", None, "gaussian", 30.0),
)
_GRAN = (
    Measure("degree", None, "gaussian_tv", 1.0),
    Measure("clustering", 100, "gaussian_tv", 0.1),
    Measure("spectral", 200, "gaussian_tv", 1.0),
    Measure("orbit", None, "gaussian_tv", 30.0),
)
PUBLISHED = {
    "graphrnn": Protocol(_GRAPHRNN),
    "gran": Protocol(_GRAN),
    "gdss": Protocol((*_GRAPHRNN[:2], Measure("spectral", 200, "gaussian_emd", 1.0), _GRAPHRNN[2])),
    "spectre": Protocol((*_GRAN, Measure("wavelet", 100, "gaussian_tv", 1.0)), epsilon=1e-6),
    "thompson": Protocol(tuple(m._replace(kernel="gaussian") for m in _GRAN), ranged=True),
}
PROTOCOLS = ("calibrated", *PUBLISHED)
