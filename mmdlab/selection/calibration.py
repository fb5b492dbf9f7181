"""`Calibration`: what selection found, and the ranking kernel that two papers can share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils.files import PathLike, loading_json, save_json
from .._utils.frames import frame_from_json, frame_to_json
from ..descriptors.record import Measure
from ..descriptors.scaling import Affine
from .ranking import Component, RankingKernel

FORMAT_VERSION = 1
TIE = 0.002  # correlations closer than this differ by noise alone


def best_of(table: pd.DataFrame) -> int:
    """The row with the highest correlation; among near-ties, the bandwidth nearest the data's own scale.

    Very wide kernels all tie with the linear one, which sees only means.
    """
    tied = table[table.correlation >= table.correlation.max() - TIE]
    remoteness = np.log2(tied.relative_bandwidth).abs().fillna(np.inf)
    return int(tied.correlation[remoteness == remoteness.min()].idxmax())


def measure_of(row: Any) -> Measure:
    return Measure(row.descriptor, None if pd.isna(row.bins) else int(row.bins), row.kernel, float(row.bandwidth))


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """The result of `select`.

    table         A row a candidate: descriptor, bins, kernel, bandwidth, relative_bandwidth (in median distances),
                  its `correlation` averaged over the detectable perturbations, and a column for each perturbation.
                  The `fresh_` columns repeat these on a new split and new perturbations: quote those.
    curves        Fresh MMD² at each perturbation level, for each descriptor's best candidate.
    undetectable  Perturbations that even at their strongest could not be told from real graphs.
    settings      The options, seed and graphs that were used.
    """

    table: pd.DataFrame
    curves: pd.DataFrame
    undetectable: tuple[str, ...]
    settings: dict[str, Any]
    _kernel: RankingKernel

    @property
    def by_descriptor(self) -> pd.DataFrame:
        """The best row of `table` for each descriptor."""
        return self.table.loc[[best_of(rows) for _, rows in self.table.groupby("descriptor", sort=False)]]

    @property
    def best(self) -> pd.Series:
        """The best row of `table`."""
        return self.table.loc[best_of(self.by_descriptor)]

    def save(self, path: PathLike) -> None:
        save_json(path, "calibration", FORMAT_VERSION, calibration_to_json(self))

    @staticmethod
    def load(path: PathLike) -> "Calibration":
        with loading_json(path, "calibration", FORMAT_VERSION) as stored:
            return calibration_from_json(stored)

    def __repr__(self) -> str:
        return f"<Calibration: {len(self.table)} candidates, best {self.best.descriptor} with {self.best.kernel}>"


def calibration_to_json(calibration: Calibration) -> dict[str, Any]:
    return {
        "settings": calibration.settings,
        "undetectable": calibration.undetectable,
        "ruler": {
            name: {"median": s.median, "affine": s.affine and [s.affine.centre.tolist(), s.affine.scale.tolist()]}
            for name, s in calibration._kernel.items()
        },
        "table": frame_to_json(calibration.table),
        "curves": frame_to_json(calibration.curves),
    }


def calibration_from_json(stored: dict[str, Any]) -> Calibration:
    kernel = {
        name: Component(s["affine"] and Affine(*map(np.array, s["affine"])), float(s["median"]))
        for name, s in stored["ruler"].items()
    }
    table, curves = frame_from_json(stored["table"]), frame_from_json(stored["curves"])
    return Calibration(table, curves, tuple(stored["undetectable"]), stored["settings"], kernel)
