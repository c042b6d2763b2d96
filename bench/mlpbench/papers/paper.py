"""What a paper is. docs/contributing.md shows how to add one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from pydantic import Field, PositiveFloat, PositiveInt

from mlpbench.benchmark.outside.code import OutsideCode
from mlpbench.benchmark.splits import Protocol, Setup, TableSetup
from mlpbench.core.experiment import Experiment
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.records.record import AgainstControl, Cell, MethodEntry, Record, SweepSummary
from mlpbench.core.runner.runner import Runner
from mlpbench.core.stats.verdicts import Statement
from mlpbench.data.datasets.catalogue import CATALOGUE
from mlpbench.methods.method import SearchSpace
from mlpbench.methods.smoothing.grid import Grid
from mlpbench.registry import METHODS

ItsSetup = TypeVar("ItsSetup", bound=Setup)


class Choice(NamedTuple):
    """One setting of a protocol, in words."""

    setting: str
    origin: Literal["stated", "assumed", "calibrated"]
    value: str  # under the `paper` protocol
    plain_value: str = ""  # where it differs


class SweepSpace(FrozenModel):
    grid: Grid
    mlp_sizes: tuple[PositiveInt, ...] = Field(min_length=1)
    edr_sizes: tuple[PositiveInt, ...] = Field(min_length=1)
    learning_rates: tuple[PositiveFloat, ...] = ()  # if they are an axis

    @classmethod
    def around(cls, grid: Grid) -> "SweepSpace":
        """MLP and EDR get the grid's sizes."""
        return cls(grid=grid, mlp_sizes=grid.sizes, edr_sizes=grid.sizes)

    def for_setup(self, setup: TableSetup) -> SearchSpace:
        return SearchSpace(
            sizes=self.mlp_sizes,
            edr_sizes=self.edr_sizes,
            edr_r=setup.edr_r,
            grid=self.grid,
            learning_rates=self.learning_rates,
            output=setup.output,
            stop_on_smoothed=setup.stop_on == "smoothed",
            second_patience=setup.second_patience,
        )


@dataclass(frozen=True)
class RunPlan(Generic[ItsSetup]):
    """What one paper is asked to run. Apart from its table, that may be no setup at all."""

    setups: Sequence[ItsSetup]
    runs: int
    costly_runs: int  # for claims and audits on large data
    seed: int
    runner: Runner
    spaces: Mapping[str, SweepSpace] = field(default_factory=dict)  # by dataset, for the table
    searched: Mapping[str, Record] = field(default_factory=dict)  # by dataset: the table's own full sweeps
    sweeps: Sequence[SweepSummary] = ()  # finished earlier, for figures and claims
    code: OutsideCode = field(default_factory=OutsideCode)

    def sweep_of(self, setup: Setup) -> SweepSummary | None:
        wanted = (setup.dataset, setup.protocol)
        return next((sweep for sweep in self.sweeps if (sweep.dataset, sweep.protocol) == wanted), None)


@dataclass
class Findings:
    """A paper's part of a record."""

    cells: list[Cell] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    series: dict[str, list[Any]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    controls: list[AgainstControl] = field(default_factory=list)

    def add(self, other: "Findings") -> None:
        self.cells += other.cells
        self.statements += other.statements
        self.controls += other.controls
        self.series |= other.series
        for table, notes in other.notes.items():
            self.notes[table] = list(dict.fromkeys([*self.notes.get(table, []), *notes]))


@dataclass(frozen=True)
class Paper(Generic[ItsSetup]):
    name: str
    setup_type: type[ItsSetup]
    setup: Callable[[str, Protocol], ItsSetup]  # for a dataset under a protocol
    choices: Sequence[Choice]
    table: Callable[[RunPlan[ItsSetup]], Findings]
    figures: Callable[[RunPlan[ItsSetup]], Findings]
    claims: Callable[[RunPlan[ItsSetup]], Findings]  # its plan holds one protocol
    audit: Callable[[RunPlan[ItsSetup]], Findings]
    joining: Callable[[OutsideCode], Sequence[Any]]  # those of a user's methods that join its table
    try_out: Callable[[RunPlan[ItsSetup]], None]  # raises what their code would raise in the long work
    space: Callable[[str, str], SweepSpace] | None = None  # for a dataset and a --search, if the paper has a grid

    @property
    def datasets(self) -> list[str]:
        return [name for name, entry in CATALOGUE.items() if entry.paper == self.name]

    def origins(self, protocol: Protocol) -> dict[str, str]:
        """Where `plain` differs it takes the ordinary choice, so nothing in it is calibrated."""
        return {
            choice.setting: "assumed" if protocol == "plain" and choice.plain_value else choice.origin
            for choice in self.choices
        }


def audited(cell: Cell, choice: str, value: Any, is_protocol: bool) -> Cell:
    """An audit looks at many settings on the test rows, so none of its cells gets a verdict."""
    params = cell.params | {"varied": choice, choice: value, "is_protocol": is_protocol}
    return cell.but(params=params, verdict=None, interval=cell.interval if cell.metric == "gain" else None)


class PaperExperiment(Experiment):
    def describe_methods(self, record: Record) -> dict[str, MethodEntry]:
        """Those of its cells that are methods of the registry. Others are designs for one claim."""
        names = dict.fromkeys(cell.method for cell in record.cells if cell.method in METHODS)
        ours = {name: MethodEntry(about=METHODS[name].about) for name in names}
        return ours | {
            one.method: MethodEntry(about="A user's own.") for one in record.controls if one.method != "mlp_st"
        }
