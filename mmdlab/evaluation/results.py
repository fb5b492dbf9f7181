"""`Evaluation`: everything that `evaluate` found, and its stored form."""

from .._utils.files import PathLike, loading_json, save_json
from .._utils.frames import frame_from_json, frame_to_json
from ..selection.calibration import calibration_from_json, calibration_to_json
from . import conclusions, tables
from .comparison import Comparison
from .table import table

FORMAT_VERSION = 1


class Evaluation(Comparison):
    """A comparison of models. docs/api.md lists every column.

    summary      A row a model, best first: the ranking score, its test, its scales and the shares.
    scores       A row for each model, protocol and descriptor, with the baseline and the real-against-real band.
    pairs        A row for each pair of models; `winner` is missing where the data cannot tell.
    diagnosis    A row for each model and graph property.
    rates        Validity, uniqueness, novelty and near copies, with intervals and the real graphs' rates.
    examples     Positions of the most and least typical samples, and of the closest near copy.
    sensitivity  The least perturbation of each kind that this many graphs can detect.
    settings     Protocol, seed, sizes, fingerprints, versions, and each step that used a subsample.
    """

    @property
    def conclusion(self) -> list[str]:
        """The verdict in plain sentences: first which model to prefer, then a line on each model."""
        return conclusions.conclude(self)

    def to_latex(self) -> str:
        """The paper's table for this one dataset: `mmdlab.table(self).to_latex()`."""
        return table(self).to_latex()

    def save(self, path: PathLike) -> None:
        content = {"settings": self.settings, "warnings": self.warnings}
        content |= {name: frame_to_json(frame) for name, frame in self.tables.items()}
        save_json(path, "evaluation", FORMAT_VERSION, content | {"calibration": calibration_to_json(self.calibration)})

    @staticmethod
    def load(path: PathLike) -> "Evaluation":
        with loading_json(path, "evaluation", FORMAT_VERSION) as stored:
            settings, warnings = stored.pop("settings"), stored.pop("warnings")
            calibration = calibration_from_json(stored.pop("calibration"))
            found = {name: frame_from_json(frame) for name, frame in stored.items() if isinstance(frame, dict)}
            return Evaluation(found, calibration, settings, warnings)

    def __repr__(self) -> str:
        return tables.text(self)

    def _repr_html_(self) -> str:
        return tables.html(self)
