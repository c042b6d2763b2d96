"""The record: what an experiment found, and all that is needed to run it again."""

import json
import statistics
from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from pydantic import Field, ValidationError, model_validator

from mlpbench.core.errors import InputError
from mlpbench.core.frozen_model import FrozenModel, first_problem
from mlpbench.core.writing import atomic_write
from mlpbench.migrations import migrated_record

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 5
RECORD_NAME = "result.json"

ALPHA = 0.05  # of every test, and what every interval leaves out

Params: TypeAlias = dict[str, str | int | float | bool | None]
Interval: TypeAlias = tuple[float, float]
Asserted: TypeAlias = Literal["beats", "at least", "within"]
ClaimVerdict: TypeAlias = Literal["holds", "not supported", "reversed", "inconclusive"]


class Published(FrozenModel):
    mean: float
    std: float | None = None


class Cell(FrozenModel):
    """One quantity, measured once in each run."""

    paper: str | None
    dataset: str
    method: str
    metric: str
    runs: list[float] = Field(min_length=1)
    mean: float
    std: float | None
    params: Params = {}
    published: Published | None = None
    verdict: str | None = None
    interval: Interval | None = None  # the 95% interval that the verdict rests on
    part: str | None = None  # in a record of `all`, the experiment that made the cell

    @classmethod
    def of(
        cls, paper: str | None, dataset: str, method: str, metric: str, runs: Iterable[float], **params: Any
    ) -> Self:
        values = [float(value) for value in runs]
        std = statistics.stdev(values) if len(values) > 1 else None
        mean = statistics.fmean(values)
        return cls(
            paper=paper, dataset=dataset, method=method, metric=metric, runs=values, mean=mean, std=std, params=params
        )

    @property
    def name(self) -> str:
        """What tells this cell from the others of its record."""
        words = [self.part, self.paper, self.dataset, self.method, self.metric]
        if varied := self.params.get("varied"):
            words.append(f"{varied}={self.params.get(str(varied))}")
        return " ".join(word for word in words if word)


class Test(FrozenModel):
    """One comparison that a claim rests on."""

    protocol: str
    label: str
    words: str | None = None  # the label for people
    ours: str
    estimate: float
    interval: Interval
    unit: str
    margin: float
    asserts: Asserted | None = None  # of the effect
    p: float | None = None
    p_holm: float | None = None  # for a primary claim
    wins: int | None = None  # datasets, where they are the unit of evidence
    ties: int | None = None
    losses: int | None = None
    p_wilcoxon: float | None = None  # across those datasets; it decides nothing
    p_wilcoxon_holm: float | None = None
    verdict: ClaimVerdict


class Evidence(FrozenModel):
    published: str
    tests: list[Test] = []
    verdicts: dict[str, ClaimVerdict] = {}  # by protocol
    protocols_disagree: bool = False
    waits_for: list[str] = []  # commands that would let the claim be judged
    revision: int = 1  # of the statistics


class Claim(FrozenModel):
    id: str
    paper: str
    text: str  # the statement and the data together
    statement: str
    data: str
    role: Literal["primary", "exploratory"] | None = None
    verdict: ClaimVerdict
    evidence: Evidence


class Ranked(FrozenModel):
    """One setting of a sweep, averaged over the runs."""

    rank: int
    params: Params
    validation_accuracy: float
    validation_error: float
    test_accuracy: float


class AgainstControl(FrozenModel):
    """A method beside the one that differs from it in nothing but its idea, on one dataset."""

    paper: str | None = None
    dataset: str
    method: str
    control: str
    metric: str
    score: float
    control_score: float
    interval: Interval | None  # of the first minus the second
    verdict: str
    candidates: int  # that it selected from
    control_candidates: int | None


class SweepSummary(FrozenModel):
    method: str = "mlp_st"
    dataset: str
    protocol: str
    checksum: str
    is_papers_search: bool  # the whole grid, ten runs or more, and the protocol unchanged
    settings: int
    runs: int
    ties: int
    failures: int
    top: list[Ranked]
    published: Ranked | None
    omniscient: Ranked  # picked on the test rows
    mlp_size: int
    continued: Params | None = None  # the selected setting of continued training
    plots: dict[str, list[Any]]

    @property
    def key(self) -> str:
        return f"{self.dataset}/{self.protocol}"

    def is_same_search(self, other: "SweepSummary") -> bool:
        return (self.key, self.checksum, self.runs, self.top) == (other.key, other.checksum, other.runs, other.top)


class Pair(FrozenModel):
    """Two methods across the datasets on which both have a score. Wins are a's."""

    a: str
    b: str
    wins: int
    ties: int
    losses: int
    difference: float  # the mean of a's score minus b's
    interval: Interval | None
    p: float
    p_holm: float


class Ranking(FrozenModel):
    metric: str
    by_ratio: bool = False  # whether the pairs' differences are natural logs of the ratio of two losses
    datasets: int
    mean_ranks: dict[str, float]  # best first; rank 1 is best
    friedman_p: float | None  # None with fewer than three methods or datasets
    pairs: list[Pair]
    own_pairs: dict[str, list[Pair]] = {}  # by outside estimator, as `a`, with Holm's correction over its pairs alone

    def pair(self, first: str, second: str) -> Pair | None:
        return next((pair for pair in self.pairs if {pair.a, pair.b} == {first, second}), None)

    def differ(self, first: str, second: str) -> bool:
        """Whether both tests tell them apart."""
        pair = self.pair(first, second)
        return pair is not None and max(pair.p_holm, self.friedman_p or 0) < ALPHA


class MethodEntry(FrozenModel):
    """A method as it was run."""

    about: str
    candidates: dict[str, list[Any]] = {}  # by parameter: the values that it selected from
    fixed: dict[str, Any] = {}


class Failure(FrozenModel):
    """A method that could not finish on a dataset, or with no method, a file that could not be read."""

    dataset: str
    method: str | None = None
    run: int | None = None
    message: str


class Record(FrozenModel):
    """What an experiment found, with all that is needed to run it again.

    Attributes
    ----------
    experiment : str
        The command that made it, such as ``"table1"`` or ``"compare"``.
    settings, provenance : dict
        Every setting, resolved; and versions, checksums and timings.
    methods : dict
        By name, each method with the values that it selected from.
    cells : list of Cell
        One quantity each, with its value in every run.
    ranking : Ranking or None
        A suite's `mean_ranks`, `friedman_p` and `pairs`.
    controls, claims, sweeps, series, notes, origins, failures
        As docs/reference.md describes them.

    Examples
    --------
    >>> from mlpbench import read_record
    >>> record = read_record("results/table1")
    >>> record.experiment, record.cells[0].method, len(record.cells[0].runs)
    ('table1', 'mlp', 10)
    """

    format_version: int = FORMAT_VERSION
    experiment: str
    settings: dict[str, Any] = {}
    provenance: dict[str, Any] = {}
    origins: dict[str, dict[str, str]] = {}  # by paper and setting: stated, assumed or calibrated
    methods: dict[str, MethodEntry] = {}
    cells: list[Cell]
    failures: list[Failure] = []
    ranking: Ranking | None = None
    controls: list[AgainstControl] = []
    claims: list[Claim] = []
    sweeps: list[SweepSummary] = []
    series: dict[str, list[Any]] = {}
    notes: dict[str, list[str]] = {}  # footnotes, by the table that they belong to

    @model_validator(mode="after")
    def _cells_are_distinct(self) -> Self:
        for name, count in Counter(cell.name for cell in self.cells).items():
            if count > 1:
                raise ValueError(f"the cell {name!r} stands {count} times")
        return self

    def to_json(self) -> str:
        """Strict JSON with one line for each cell, claim and series, so that a change reads well in a diff.

        Examples
        --------
        >>> import json
        >>> json.loads(read_record("results/table1").to_json())["experiment"]
        'table1'
        """
        text = json_lines(self.model_dump(mode="json"), depth=2) + "\n"
        return text.encode(errors="backslashreplace").decode()  # a path that is no UTF-8 stays whole, as JSON escapes

    def to_frame(self) -> "DataFrame":
        """The cells as a DataFrame, one a row.

        Examples
        --------
        >>> read_record("results/table1").to_frame().query("dataset == 'ripley'").method.tolist()
        ['mlp', 'mlp_st', 'mlp_continued', 'edr']
        """
        from pandas import DataFrame

        rows = [
            cell.model_dump(exclude={"published"})
            | {f"published_{key}": getattr(cell.published, key, None) for key in ("mean", "std")}
            for cell in self.cells
        ]
        return DataFrame(rows)

    def write(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(self.to_json().encode())


def record_path(path: str | PathLike[str]) -> Path:
    return Path(path) / RECORD_NAME if Path(path).is_dir() else Path(path)


def read_record(path: str | PathLike[str]) -> Record:
    """Open a record of this or any earlier release. A record is data: nothing in it is run.

    Parameters
    ----------
    path : str or path
        A ``result.json``, or the folder that holds one.

    Returns
    -------
    Record

    Raises
    ------
    InputError
        If the file is missing, damaged, or of a newer format.

    Examples
    --------
    >>> cell = read_record("results/table1/result.json").cells[0]
    >>> cell.dataset, cell.method, cell.published.mean
    ('ripley', 'mlp', 90.35)
    """
    file = record_path(path)
    try:
        content = json.loads(file.read_bytes(), parse_constant=_refuse_constant)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged or not a record: it is not strict JSON ({error})") from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{file} is damaged or not a record: it has no valid format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file} has format version {version}, newer than this mlpbench's {FORMAT_VERSION}; upgrade mlpbench"
        )
    try:
        return Record.model_validate(migrated_record(content) | {"format_version": FORMAT_VERSION})
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is damaged: it lacks part of a record of format {version} ({error!r})") from error
    except ValidationError as error:
        raise InputError(f"{file} is damaged: {first_problem(error)}") from error


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")


def json_lines(value: Any, depth: int, indent: str = "") -> str:
    """With a line for each item, down to that depth."""
    if not depth or not value or not isinstance(value, dict | list):
        return json.dumps(value, allow_nan=False)
    inner = indent + " "
    if isinstance(value, dict):
        opening, closing = "{}"
        items = [f"{json.dumps(key)}: {json_lines(item, depth - 1, inner)}" for key, item in value.items()]
    else:
        opening, closing = "[]"
        items = [json_lines(item, depth - 1, inner) for item in value]
    return f"{opening}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{closing}"
