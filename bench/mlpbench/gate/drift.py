"""What differs between a record and a new run of its experiment, and whether training's randomness explains a drop.

Only what the record holds is compared: a cell, claim, series or key that a later release adds is no drift. Old and
new meet the same splits, so a plain paired t-test is right. The corrected t of `compare` asks about new data.
"""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy

from mlpbench.core.experiment import MAX_RUNS
from mlpbench.core.metrics import METRICS, REGRESSION
from mlpbench.core.records.record import Cell, Interval, Record
from mlpbench.core.stats.intervals import Estimate

# Derived numbers pass through libm and SciPy, so their last bits may differ between machines.
DERIVED_TOLERANCE = 1e-7

# So do probabilities, and a solver that runs on BLAS stops at slightly other weights. Their metrics get this.
PROBABILITY_TOLERANCE = 1e-4

# Errors in regression are no counts either. Those in the target's units get this share of the dataset's largest.
REGRESSION_TOLERANCE = 1e-6

UNITLESS = ("r2", "error_correlation")

LEVEL = 0.01  # of a false alarm, in a whole check
POWER = 0.8
FEWEST_RUNS = 5
ALL_DATASETS = "all datasets"

Verdict: TypeAlias = Literal["worse", "better", "no change shown"]


@dataclass(frozen=True)
class Check:
    name: str
    drift: str | None = None  # None where old and new agree


def compare_records(old: Record, new: Record, tolerance: float | None = None) -> list[Check]:
    """Exact and run by run, or with a tolerance, the cells' means alone. A rise counts as a fall does."""
    new_cells, points, comparisons = {cell.name: cell for cell in new.cells}, points_by_cell(old), []
    deciding_slack = _slack(old.settings.get("metric"))
    units = _sizes_in_target_units(old)
    for cell in old.cells:
        if cell.name not in new_cells:
            continue  # that is no drift but a lost score, which the judgement names
        slack = deciding_slack if cell.metric == "difference" else _slack(cell.metric)
        unit = units.get((cell.dataset, old.settings.get("metric") if cell.metric == "difference" else cell.metric))
        allowance = None if tolerance is None else tolerance * points[cell.name]
        comparisons.append(Check(cell.name, _cell_drift(cell, new_cells[cell.name], allowance, slack, unit or 1.0)))
    if tolerance is None:
        after = _derived(new)
        for name, was in _derived(old).items():
            slack = PROBABILITY_TOLERANCE if old.experiment == "beyond" else deciding_slack  # it shows the log-loss
            comparisons.append(Check(name, _first_change(was, after.get(name), slack)))
    return comparisons


def added_count(old: Record, new: Record) -> int:
    """How many cells, claims and series only the new run has."""
    old_names = {cell.name for cell in old.cells} | set(_derived(old))
    return len(({cell.name for cell in new.cells} | set(_derived(new))) - old_names)


def moved_runs(old: Cell, new: Cell, slack: float | None = None, unit: float | None = None) -> list[int]:
    """Those that differ by more than machines do."""
    slack, unit = _slack(old.metric) if slack is None else slack, unit or min(1.0, abs(old.mean))
    pairs = enumerate(zip(old.runs, new.runs, strict=True))
    return [run for run, pair in pairs if not math.isclose(*pair, rel_tol=slack, abs_tol=slack * unit)]


def _sizes_in_target_units(record: Record) -> dict[tuple[str, object], float]:
    """By dataset and metric, the largest mean."""
    cells = [cell for cell in record.cells if cell.metric in METRICS and METRICS[cell.metric].in_target_units]
    return {(cell.dataset, cell.metric): cell.mean for cell in sorted(cells, key=lambda cell: cell.mean)}


def _cell_drift(old: Cell, new: Cell, allowance: float | None, slack: float, unit: float) -> str | None:
    form = ".4f" if unit == 1 else ".6g"
    means = f"mean {old.mean:{form}} -> {new.mean:{form}}"
    if allowance is not None:
        return means if abs(new.mean - old.mean) > allowance else None
    if len(old.runs) != len(new.runs):
        return f"{means}; {len(old.runs)} runs -> {len(new.runs)}"
    moved = moved_runs(old, new, slack, unit)
    if moved:
        shown = ", ".join(f"run {run}: {old.runs[run]:.10g} -> {new.runs[run]:.10g}" for run in moved[:3])
        return f"{means}; {len(moved)} of {len(old.runs)} runs moved ({shown})"
    return _first_change(old.model_dump(mode="json"), new.model_dump(mode="json"), slack, unit=unit)


def _slack(metric: object) -> float:
    known = METRICS.get(str(metric))
    if known and known.needs_probabilities:
        return PROBABILITY_TOLERANCE
    return REGRESSION_TOLERANCE if known and known.task == REGRESSION else 0.0


def _derived(record: Record) -> dict[str, Any]:
    """All but the cells, by name. A claim's wording is for people and may change, and its None says nothing."""
    wording: dict[str, Any] = {
        "text": True,
        "statement": True,
        "evidence": {"published": True, "tests": {"__all__": {"words"}}},
    }
    derived: dict[str, Any] = {
        f"claim {claim.id}": claim.model_dump(mode="json", exclude=wording, exclude_none=True)
        for claim in record.claims
    }
    derived |= {
        f"sweep {one.dataset} {one.method}".removesuffix(" mlp_st"): one.model_dump(mode="json")
        for one in record.sweeps
    }
    derived |= {f"control {one.dataset} {one.method}": one.model_dump(mode="json") for one in record.controls}
    if record.ranking:
        derived["ranking"] = record.ranking.model_dump(mode="json")
    return derived | {f"series {name}": values for name, values in record.series.items()}


def _first_change(old: Any, new: Any, slack: float, where: str = "", unit: float = 1.0) -> str | None:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        changes = (_first_change(value, new.get(key), slack, f"{where}.{key}", unit) for key, value in old.items())
        return next(filter(None, changes), None)
    tolerance = max(slack, DERIVED_TOLERANCE)
    are_numbers = isinstance(old, int | float) and isinstance(new, int | float)
    if old == new or (are_numbers and math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance * unit)):
        return None
    return f"{where[1:] or 'value'} {old!s:.40} -> {new!s:.40}"


def is_relative(metric: str) -> bool:
    """Whether it has no fixed scale, as a loss or a number of epochs has none."""
    return metric == "best_epoch" or (metric in METRICS and METRICS[metric].is_loss)


def point_of(metric: str, recorded: float) -> float:
    """A point of what is in per cent, a hundredth of R² or a correlation, and 1% of a recorded loss."""
    if is_relative(metric):
        return abs(recorded) / 100
    return 0.01 if metric in UNITLESS else 1.0


def point_words(metric: str) -> str:
    return "1%" if is_relative(metric) else "0.01" if metric in UNITLESS else "one point"


def points_by_cell(record: Record) -> dict[str, float]:
    """A difference takes the point of the score that it is a difference of."""
    deciding = str(record.settings.get("metric", "accuracy"))
    scores = {(cell.dataset, cell.method): cell for cell in record.cells if cell.metric == deciding}

    def measured(cell: Cell) -> Cell:
        return scores.get((cell.dataset, cell.method), cell) if cell.metric == "difference" else cell

    return {cell.name: point_of(measured(cell).metric, measured(cell).mean) for cell in record.cells}


@dataclass(frozen=True)
class Change:
    """One score in the old record and in the new. `name` is its cell's."""

    name: str
    dataset: str
    method: str
    metric: str
    old: float
    runs: int
    has_moved: bool
    estimate: Estimate  # of new minus old
    level: float = LEVEL  # its share of the whole check's, on each side
    tolerance: float = 0.0  # in points

    @property
    def new(self) -> float:
        return self.old + self.estimate.value

    @property
    def point(self) -> float:
        return point_of(self.metric, self.old)

    @property
    def gain(self) -> float:
        """Above 0 is for the better."""
        return -self.estimate.value if self.metric == "error" or is_relative(self.metric) else self.estimate.value

    @property
    def interval(self) -> Interval | None:
        if self.runs < 2:
            return None
        reach = self._critical(self.estimate.freedom) * self.estimate.error
        return self.estimate.value - reach, self.estimate.value + reach

    @property
    def is_shown(self) -> bool:
        return self.has_moved and self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]

    @property
    def verdict(self) -> Verdict:
        if not self.is_shown:
            return "no change shown"
        return "better" if self.gain > 0 else "worse"

    @property
    def fails(self) -> bool:
        return self.verdict == "worse" and -self.gain > self.tolerance * self.point

    @property
    def smallest_drop(self) -> float | None:
        """That would fail the check four times in five. Unknown where the runs show no noise to measure."""
        return float(self._caught_with(np.array([self.runs]))[0]) if self.has_moved and self.runs > 1 else None

    @property
    def runs_for_one_point(self) -> int | None:
        """None also where no number of runs would do."""
        if self.smallest_drop is None:
            return None
        runs = np.unique(np.geomspace(FEWEST_RUNS, MAX_RUNS, 200).round())
        enough = runs[self._caught_with(runs) <= self.point]
        return int(enough[0]) if len(enough) else None

    def _caught_with(self, runs: np.ndarray) -> np.ndarray:
        errors = self.estimate.error * np.sqrt(self.runs / runs)
        freedom = self.estimate.freedom * (runs - 1) / (self.runs - 1)
        critical, normal = scipy.special.stdtrit(freedom, 1 - self.level), scipy.special.ndtri(POWER)
        # In standard errors. The spread of these runs and that of the next check's are both estimates, of about this
        # variance, and the drop must allow for both. The iteration settles in a few steps.
        variance, shown = 1 / (2 * freedom), critical
        for _ in range(8):
            shown = critical + normal * np.sqrt(1 + (critical**2 + shown**2) * variance) / (1 - variance / 2)
        return np.asarray(np.maximum(shown * errors, self.tolerance * self.point + normal * errors))

    def _critical(self, freedom: float) -> float:
        return float(scipy.special.stdtrit(freedom, 1 - self.level))


def deciding_cells(record: Record) -> list[Cell]:
    """The omniscient pick is chosen on test rows, so it never decides."""
    if "metric" in record.settings or record.experiment == "compare":
        return [cell for cell in record.cells if cell.metric == record.settings.get("metric", "accuracy")]
    return [one for one in record.cells if one.metric in ("accuracy", "error") and one.method != "mlp_st_omniscient"]


def paired_changes(old: Record, new: Record, tolerance: float = 0.0) -> list[Change]:
    """The worst first. A score that has not moved can raise no alarm, so only the others share the level."""
    now = {cell.name: cell for cell in new.cells}
    pairs = [(cell, now[cell.name]) for cell in deciding_cells(old) if cell.name in now]
    changes = [_change(before, after, old, new) for before, after in pairs if len(before.runs) == len(after.runs)]
    changes += _across_datasets(changes) if old.experiment == "suite" else ()
    level = LEVEL / max(1, sum(change.has_moved for change in changes))
    changes = [replace(change, level=level, tolerance=tolerance) for change in changes]

    def badness(change: Change) -> tuple[object, ...]:
        in_points = change.gain / change.point if change.point else math.copysign(math.inf, change.gain)
        return not change.fails, change.verdict != "worse", change.verdict == "better", in_points

    return sorted(changes, key=badness)


def _change(before: Cell, after: Cell, old: Record, new: Record) -> Change:
    differences = np.subtract(after.runs, before.runs).tolist()
    runs, has_moved, error = len(differences), bool(moved_runs(before, after)), 0.0
    if has_moved and runs > 1:
        deviation = statistics.stdev(differences)
        if deviation <= 1e-9 * max(map(abs, differences)):  # a few runs can agree by chance
            metric = METRICS.get(before.metric, METRICS["accuracy"])
            deviation = metric.of_one_row(_test_rows(before.dataset, old, new), before.mean)
        error = deviation / math.sqrt(runs)
        error = math.hypot(error, _selection_error(before, after, old, new, error))
    estimate = Estimate(statistics.fmean(differences), error, max(1, runs - 1))
    return Change(before.name, before.dataset, before.method, before.metric, before.mean, runs, has_moved, estimate)


def _selection_error(before: Cell, after: Cell, old: Record, new: Record, from_runs: float) -> float:
    """A search's runs share one winner, so the luck of that choice is in all of them and not in their spread."""
    name = f"selection_spread/{before.dataset}/{before.method}"
    spreads = [record.series[name][0] for record in (old, new) if name in record.series]
    if spreads:
        return math.sqrt(2 * statistics.fmean(spread**2 for spread in spreads))
    return from_runs if old.sweeps and before.params != after.params else 0.0  # neither record measured it


def _test_rows(dataset: str, old: Record, new: Record) -> float:
    """Where neither record says, the per cents do: each is a whole number of rows."""
    for record in (new, old):
        if sizes := record.provenance.get("sizes", {}).get(dataset):
            return statistics.fmean(sizes["test_rows"])
    cells = [one for one in (*old.cells, *new.cells) if one.dataset == dataset and one.metric in ("accuracy", "error")]
    return max((Fraction(run / 100).limit_denominator().denominator for one in cells for run in one.runs), default=1)


def _across_datasets(changes: list[Change]) -> Iterator[Change]:
    """A method's mean over a suite, which shows a drop that is too small to show on any one dataset."""
    for method in dict.fromkeys(change.method for change in changes):
        its = [change for change in changes if change.method == method and change.point]
        if sum(change.has_moved and change.runs > 1 for change in its) < 2:
            continue
        metric = its[0].metric
        units = np.array([one.old if is_relative(metric) else 1.0 for one in its])  # losses count as ratios
        olds, values, errors = np.array([(one.old, one.estimate.value, one.estimate.error) for one in its]).T / units
        error = float(np.linalg.norm(errors))
        freedom = its[0].estimate.freedom / float(((errors / error) ** 4).sum())  # Welch's
        estimate = Estimate(float(values.mean()), error / len(its), freedom)
        name = f"{ALL_DATASETS} {method} {metric}" + " ratio" * is_relative(metric)
        yield Change(name, ALL_DATASETS, method, metric, float(olds.mean()), its[0].runs, True, estimate)
