"""One `mmdlab evaluate`: from files and options, through `evaluate`, to files."""

import threading
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .._utils.errors import InputError, InputWarning, check_count
from .._utils.forks import forking
from .._utils.threads import one_blas_thread
from ..evaluation import summary
from ..evaluation.one_call import evaluate
from ..evaluation.results import Evaluation
from ..graphs import GraphSet
from ..io.admission import Shared
from . import options, paths
from .first_run import compiling_aloud
from .named_graphs import REAL, Sets, read_all
from .output import Files, Output, same_file

if TYPE_CHECKING:
    from .outcome import Outcome

# Each file of a result, and its content: text, bytes, something with `save`, or None where this result has no such
# file. A name may start with a sub-folder.
RESULTS: dict[str, Callable[[Evaluation], Any]] = {
    "table.tex": lambda result: result.to_latex(),
    "methods.tex": lambda result: result.methods(),
    "references.bib": lambda result: result.references(),
    "scores.csv": lambda result: summary.csv(result.scores if result.calibration else result.statistics),
    "results.json": lambda result: result,
    "calibration.json": lambda result: result.calibration,
}
FIGURES = (
    *("verdict", "pairs", "diagnosis", "scores", "published", "calibration", "gaps"),  # those of `Evaluation.plot`
    *("samples", "overlays", "typical", "copies"),  # these need the graphs themselves
)
REPORTS = ("report.html", "report.ipynb", *(f"figures/{name}.pdf" for name in FIGURES))
FORKED_ARCS = 2_000_000  # beyond this many, threads do as well as forks, and in less memory


class Computed(NamedTuple):
    """A result, the sets that it is about, and the encoders of its features."""

    result: Evaluation
    reference: GraphSet
    train: GraphSet | None
    runs: dict[str, list[GraphSet]]
    val: GraphSet | None
    encoders: dict[str, Any]

    def outcome(self) -> "Outcome":
        from .outcome import Outcome  # it needs networkx, which a run without a report does not wait for

        return Outcome._of(self.result, self.reference, self.train, self.runs, self.val)


class Job:
    """Making one claims the folder "out", if there is one, so that a refusal comes before any work."""

    def __init__(self, parameters: Mapping[str, Any], *, reporting: bool) -> None:
        self.own, self.comparing, self.reading = (
            options.given(parameters, group) for group in (options.OWN, options.COMPARING, options.READING)
        )
        self.reporting, self.features = reporting, paths.texts(self.own.get("features", []), "features")
        saved = {_encoder_file(Path(item).stem): item for item in self.features if item not in _methods()}
        saved["calibration.json"] = self.comparing.get("calibration", "")
        self.inputs = paths.sources(self.own.get("models"), [*map(self.own.get, REAL), *saved.values()])
        out = parameters.get("out")
        self.output = Output(Path(out).expanduser(), "evaluate", self.inputs) if out else None
        self.reused = _reused(self.output.folder, saved) if self.output else {}
        names = dict.fromkeys([*RESULTS, *REPORTS, *(_encoder_file(Path(item).stem) for item in self.features)])
        self.earlier = self.output.claim([name for name in names if name not in self.reused]) if self.output else []

    def compute(self, tell: Callable[[str], None], read: Callable[[], Sets] | None = None) -> Computed:
        """Read the files, or finish a `read_ahead`; `tell` what will become of an earlier run's; and evaluate."""
        seed, validity = self.own.get("seed", 0), self.own.get("validity", "auto")
        check_count("seed", seed, least=0)
        if (device := self.own.get("device", "cpu")) != "cpu":
            from ..learned.training import check_device  # before the files, which can take minutes to read

            check_device(device, "float32")
        if isinstance(validity, str) and ":" in validity:
            validity = paths.function(validity)
        functions = _functions(self.own.get("descriptor", []))
        with warnings.catch_warnings(), compiling_aloud(tell):
            warnings.simplefilter("ignore", InputWarning)  # the result carries them, and they are shown with it
            real, runs = read() if read else read_all(self.own, self.reading)
            if self.output and self.earlier:
                removed = [name for name in self.earlier if name in REPORTS and not self.reporting]
                tell(self.output.notice([name for name in self.earlier if name not in removed], removed))
            reference, train = real.pop("reference"), real.get("train")
            others = [reference, *(run for sets in runs.values() for run in sets)]
            labels = self.comparing.get("labels", True)
            encoders = _encoders(self.features, train, others, labels=labels, rng=seed, device=device)
            if shared := functions.keys() & encoders.keys():
                raise InputError(f"A descriptor and an encoder are both named {shared.pop()}. Rename one.")
            settings: dict[str, Any] = {"descriptors": functions | encoders, "validity": validity, "rng": seed, **real}
            small = sum(len(graphs.indices) for graphs in (*others, *real.values())) <= FORKED_ARCS
            own_code_alone = not (functions or encoders or callable(validity)) and threading.active_count() == 1
            forked = small and own_code_alone
            with forking() if forked else nullcontext(), one_blas_thread() if forked else nullcontext():
                result = evaluate(reference, runs, **settings, **self.comparing)
        return Computed(result, reference, train, runs, real.get("val"), encoders)

    def parameters(self) -> dict[str, Any]:
        """What gives the same results from any other working folder, such as the one that the report lies in."""
        given = self.own | self.comparing | self.reading
        local = not all(path.is_absolute() for path in self.inputs) or given.keys() & {"descriptor", "validity"}
        return given | {"working_folder": str(Path.cwd())} if local else given

    def files(self, computed: Computed) -> Files:
        """The run's files short of the report. An earlier report goes, since it shows other results."""
        contents = {name: content(computed.result) for name, content in RESULTS.items()}
        contents |= {_encoder_file(name): encoder for name, encoder in computed.encoders.items()}
        return {name: self._bytes(content) for name, content in contents.items()} | self.reused | dict.fromkeys(REPORTS)

    def _bytes(self, content: Any) -> bytes | None:
        if not hasattr(content, "save"):
            return content.encode() if isinstance(content, str) else content
        assert self.output
        with self.output.locked() as scratch:  # the temporary folder may be full, and this one has to have room anyway
            content.save(scratch / "saved")
            return (scratch / "saved").read_bytes()


def _reused(folder: Path, saved: Mapping[str, Any]) -> dict[str, bytes]:
    """The calibration and encoders that a run reads from where it would store them. They stay as they are."""
    files = {name: path for name, item in saved.items() for path in paths.sources(None, [item]) if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if same_file(folder / name, path)}


def _functions(specs: str | Sequence[str]) -> dict[str, Any]:
    specs = list(dict.fromkeys(paths.texts(specs, "descriptor")))
    names = [spec.rpartition(":")[2] for spec in specs]
    return {
        name if names.count(name) == 1 else spec: paths.function(spec) for name, spec in zip(names, specs, strict=True)
    }


def _methods() -> Collection[str]:
    from ..learned.training import METHODS  # torch is an extra, and slow to import

    return METHODS


def _encoder_file(name: str) -> str:
    return f"{name}.safetensors"


def _encoders(
    features: Sequence[str], train: GraphSet | None, others: Sequence[GraphSet], *, labels: bool, **fitting: Any
) -> dict[str, Any]:
    """An encoder for each item: the name of a method to train with, or the path of a saved one."""
    if not features:
        return {}
    from ..learned import Encoder, fit_encoder

    trainable, items = _methods(), {Path(item).stem: item for item in features}
    for item in features:
        if item not in trainable and not paths.exists(item):
            raise InputError(f"Unknown features {item!r}. Choose from {', '.join(trainable)}, or give a saved encoder.")
        if items[Path(item).stem] != item:
            raise InputError(f"The features {item} and {items[Path(item).stem]} share a name. Rename a file.")

    def fitted(method: str) -> Encoder:
        if train is None:
            raise InputError(f"The {method} encoder learns from the training graphs. Name them with --train or train.")
        # An encoder may read only what it will be given of every set.
        shared = Shared.of(others[0], [("samples", each) for each in others[1:]], labels=labels)
        joined = GraphSet.join([shared.apply(each) for each in (train, *(graphs[:1] for graphs in others))])
        return fit_encoder(joined[: len(train)], method=method, **fitting)

    return {name: fitted(item) if item in trainable else Encoder.load(item) for name, item in items.items()}
