"""How often `check --fail-on worse` raises a false alarm, and how often it catches a drop of known size.

    python bench/studies/gate.py  # writes results/gate.csv, in about half a CPU hour

Each model is trained 201 times on the same splits, from other random streams, and each record is judged against the
one before. Each run has its own seed, but in the rows where all share one fixed `random_state`. A drop of known
size turns that share of right answers wrong, at random. The stated drop is what the check before said that it would
catch, and is taken off every run.
"""

import csv
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from mlpbench import BackpropClassifier
from mlpbench.benchmark.splits import Split, Splits, TableSetup
from mlpbench.core.records.record import Cell, Record
from mlpbench.core.runner.runner import Runner
from mlpbench.data.datasets.load import load_table
from mlpbench.gate.drift import paired_changes
from mlpbench.methods.baselines import training_rows
from mlpbench.methods.method import Encoding
from mlpbench.methods.smoothing.grid import GRIDS
from mlpbench.papers.paper import SweepSpace
from mlpbench.papers.smoothing.protocol import smoothing_setup
from mlpbench.papers.smoothing.search import Search
from mlpbench.papers.smoothing.sweep import Sweep

RESULT = Path(__file__).parents[2] / "results" / "gate.csv"
RESEEDS = 200
DROPS = (1.0, 2.5, 5.0)  # points
SUITE = ("uci/iris", "uci/wine", "uci/sonar", "uci/glass", "uci/haberman")
MODELS: dict[str, Callable[[int | None], Any]] = {
    "forest": lambda seed: RandomForestClassifier(10, random_state=seed),
    "scikit-learn MLP": lambda seed: MLPClassifier((16,), learning_rate_init=0.02, max_iter=20, random_state=seed),
    "our MLP": lambda seed: BackpropClassifier(max_epochs=50, patience=10, random_state=seed),
}


def reseeded(split: Split, stream: int) -> Split:
    """The same rows, with other starting weights and sample orders."""
    return replace(split, trial=replace(split.trial, seed=split.trial.seed.child("stream", stream)))


@dataclass(frozen=True)
class ReseededSplits(Splits):
    stream: int = 0

    def of_run(self, run: int, encoding: Encoding = "standard") -> Split:
        return reseeded(super().of_run(run, encoding), self.stream)


class ReseededSweep(Sweep):
    stream: int

    def search(self) -> Search:
        return replace(super().search(), splits=ReseededSplits(self.table, self.setup, self.seed, stream=self.stream))


def record_of(model: str, seed: int | None, splits: dict[str, list[Split]]) -> Record:
    """With no seed, each run gives the model its own."""
    cells = []
    for dataset, its in splits.items():
        fitted = [training_rows(split.trial).fit(MODELS[model](seed)) for split in its]
        runs = [split.test.score(one.predict(split.test.x)) for one, split in zip(fitted, its, strict=True)]
        cells.append(Cell.of(None, dataset, model, "accuracy", runs))
    sizes = {dataset: {"test_rows": [len(split.test) for split in its]} for dataset, its in splits.items()}
    experiment = "suite" if len(splits) > 1 else "compare"
    return Record(experiment=experiment, settings={"metric": "accuracy"}, cells=cells, provenance={"sizes": sizes})


def on_tables(
    model: str, datasets: Sequence[str], runs: int, folds: int | None = None, *, fixed: bool = False
) -> list[Record]:
    all_splits = [Splits(load_table(name), TableSetup(dataset=name, split="random"), 0, folds) for name in datasets]
    splits = {one.setup.dataset: list(map(one.of_run, range(runs))) for one in all_splits}
    return [
        record_of(
            model,
            stream if fixed else None,
            {name: [reseeded(one, stream) for one in its] for name, its in splits.items()},
        )
        for stream in range(RESEEDS + 1)
    ]


def sweeps(model: str) -> Iterator[Record]:
    """Of Ionosphere's quick grid. The other models meet its fixed rows, as an --estimator does."""
    setup, space = smoothing_setup("ionosphere", "paper"), SweepSpace.around(GRIDS["quick"])
    for stream in range(RESEEDS + 1):
        sweep = ReseededSweep(runs=10, setup=setup, space=space, stream=stream)
        splits = list(map(sweep.search().splits.of_run, range(sweep.runs)))
        if model == "our MLP":
            sizes = {"ionosphere": {"test_rows": [len(split.test) for split in splits]}}
            yield sweep.findings(Runner(jobs=1), None).but(provenance={"sizes": sizes})
        else:
            yield record_of(model, None, {"ionosphere": splits})


def with_runs(record: Record, change: Callable[[Cell], Any]) -> Record:
    cells = [Cell.of(one.paper, one.dataset, one.method, one.metric, change(one)) for one in record.cells]
    return record.but(cells=[new.but(params=old.params) for old, new in zip(record.cells, cells, strict=True)])


def spoilt(record: Record, method: str, points: float, rng: np.random.Generator) -> Record:
    def runs(cell: Cell) -> Any:
        rows = np.array(record.provenance["sizes"][cell.dataset]["test_rows"])
        right = (np.array(cell.runs) * rows / 100).round().astype(int)
        return 100 * (right - rng.binomial(right, points / cell.mean * (cell.method == method))) / rows

    return with_runs(record, runs)


def fails(old: Record, new: Record) -> bool:
    return any(change.fails for change in paired_changes(old, new))


def stated_drop_is_caught(earlier: tuple[Record, Record], old: Record, new: Record, method: str) -> bool:
    """For a suite, the drop that is stated for the mean over its datasets."""
    its = [change for change in paired_changes(*earlier) if change.method == method]
    stated = next((change for change in its if change.dataset == "all datasets"), its[0])
    dropped = with_runs(new, lambda cell: np.subtract(cell.runs, (stated.smallest_drop or 0) * (cell.method == method)))
    return any(change.fails for change in paired_changes(old, dropped) if change.name == stated.name)


def rates(records: list[Record], method: str) -> list[float]:
    """In per cent. The stated drop is tried on two records that had no part in stating it."""
    rng, pairs = np.random.default_rng(0), list(pairwise(records))
    outcomes = [
        [fails(old, new) for old, new in pairs],
        *([fails(old, spoilt(new, method, points, rng)) for old, new in pairs] for points in DROPS),
        [stated_drop_is_caught(pairs[at - 2], *pair, method) for at, pair in enumerate(pairs)],
    ]
    return [round(100 * float(np.mean(its)), 1) for its in outcomes]


def main() -> None:
    warnings.simplefilter("ignore")  # scikit-learn's MLP is stopped early on purpose
    rows: list[list[object]] = []
    for model in MODELS:
        vehicle = on_tables(model, ["uci/vehicle"], 30)
        for record, records in {
            "uci/vehicle, 10 runs": [with_first_runs(one, 10) for one in vehicle],
            "uci/vehicle, 30 runs": vehicle,
            "uci/vehicle, 30 runs, one fixed seed": on_tables(model, ["uci/vehicle"], 30, fixed=True),
            "medium/steel-plates, 10 runs": on_tables(model, ["medium/steel-plates"], 10),
            "a suite of five sets, 5 folds": on_tables(model, SUITE, 5, folds=5),
            "a sweep of Ionosphere, 10 runs": list(sweeps(model)),
        }.items():
            rows.append([record, model, *rates(records, "mlp_st" if records[0].sweeps else model)])
            print(*rows[-1], flush=True)
    with RESULT.open("w", newline="", encoding="utf-8") as file:
        header = ["record", "model", "false alarms", *(f"{points:g} caught" for points in DROPS), "stated drop caught"]
        csv.writer(file, lineterminator="\n").writerows([header, *sorted(rows, key=lambda row: str(row[0]))])


def with_first_runs(record: Record, runs: int) -> Record:
    sizes = {name: {"test_rows": its["test_rows"][:runs]} for name, its in record.provenance["sizes"].items()}
    return with_runs(record, lambda cell: cell.runs[:runs]).but(provenance={"sizes": sizes})


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
