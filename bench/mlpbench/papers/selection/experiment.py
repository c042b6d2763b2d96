"""`reproduce selection`: the smoothing paper's whole search, beside searches that have no emphasis."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveInt

from mlpbench.benchmark.splits import PLAIN_SCHEDULE, Splits, TableSetup
from mlpbench.core.errors import InputError
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.records.record import Cell, Claim, Record
from mlpbench.core.runner.runner import CHECKPOINTS, Checkpoints, Runner
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.verdicts import Beats
from mlpbench.data.datasets.catalogue import canonical
from mlpbench.data.datasets.collections import collections
from mlpbench.data.datasets.load import load_table
from mlpbench.methods.smoothing.continued import MLP_CONTINUED
from mlpbench.methods.smoothing.emphasized import MLP_ST
from mlpbench.methods.smoothing.grid import GRIDS, Grid
from mlpbench.papers.across_datasets import ALL_SETS, AcrossDatasets, Effect, claim_across, corrected_tests
from mlpbench.papers.beyond.plan import PAPERS_OWN_SETS
from mlpbench.papers.paper import PaperExperiment, SweepSpace
from mlpbench.papers.selection import plan
from mlpbench.papers.smoothing.protocol import ACCURACY, OPTIMA, smoothing_setup
from mlpbench.papers.smoothing.search import Search, SearchScores, chances_to_win

PUBLISHED_GAINS = {name: round(ACCURACY[name, "mlp_st"].mean - ACCURACY[name, "mlp"].mean, 2) for name in OPTIMA}


class SearchedSet(FrozenModel):
    setup: TableSetup
    runs: int = Field(ge=2)


class Selection(PaperExperiment):
    name: ClassVar[str] = "selection"

    sets: tuple[SearchedSet, ...] = Field(min_length=1)
    grid: Grid = GRIDS["full"]
    rule_points: PositiveInt = plan.RULE_POINTS
    orders: PositiveInt = plan.ORDERS

    @classmethod
    def planned(cls, datasets: Sequence[str], seed: int) -> Self:
        """On the named sets, or else on the paper's three and the other small UCI sets of two classes."""
        schedule = replace(PLAIN_SCHEDULE, patience=plan.PATIENCE)
        sets = {name: SearchedSet(setup=smoothing_setup(name, "paper"), runs=plan.PAPERS_RUNS) for name in OPTIMA}
        for one in collections()["uci-binary"].sets:
            if one.rows <= plan.MOST_ROWS and one.name not in PAPERS_OWN_SETS:
                sets[one.name] = SearchedSet(
                    setup=TableSetup(dataset=one.name, schedule=schedule), runs=plan.OTHER_RUNS
                )
        wanted = set(map(canonical, datasets))
        if unknown := wanted - sets.keys():
            raise InputError(f"{min(unknown)} is no set of this study; choose from {', '.join(sets)}")
        return cls(seed=seed, sets=tuple(one for name, one in sets.items() if name in wanted or not wanted))

    @property
    def needs_lanes(self) -> bool:
        return True

    def checksums(self) -> dict[str, str]:
        return {one.setup.dataset: load_table(one.setup.dataset).checksum for one in self.sets}

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        methods = (MLP_ST, MLP_CONTINUED, *plan.controls(self.grid, self.rule_points, self.orders))
        cells, series = list[Cell](), dict[str, list[Any]]()
        for one in self.sets:
            name, space = one.setup.dataset, SweepSpace.around(self.grid).for_setup(one.setup)
            checkpoints = Checkpoints(folder / CHECKPOINTS, f"{self.identity()}/{name}") if folder else None
            found = Search(Splits(load_table(name), one.setup, self.seed), methods, space, one.runs).run(
                runner, checkpoints
            )
            for method, scores in found.items():
                runs = scores.score("test_accuracy")[scores.ranking.winner]
                params = scores.params(scores.ranking.winner)
                cells.append(Cell.of("smoothing", name, method, "accuracy", runs, **params))
                series[f"selection/{name}/{method}"] = scores.selection_curve()
            series[f"run_winners/{name}"] = winners = _winners_by_run(found["mlp_st"])
            series[f"published_gain/{name}"] = [_shares_with_published_gain(name, found, Seed(self.seed))]
            for key, effect in self._effects(found, [winner["mu"] for winner in winners]).items():
                series.setdefault(f"effects/{key}", []).append([name, round(effect, 6)])
        return Record(experiment=self.name, cells=cells, series=series, claims=_claims(series))

    def _effects(self, found: dict[str, SearchScores], mus: list[float]) -> dict[str, float]:
        chance = 1 / len(self.grid.mu)
        return {
            one.key: _test_accuracy(found["mlp_st"], one.ours) - _test_accuracy(found[one.rival], one.theirs)
            for one in plan.ACCURACY_HYPOTHESES
        } | {
            plan.MU_WINS.key: 100 * (fmean(mu == plan.PUBLISHED_MU for mu in mus) - chance),
            plan.MU_RECURS.key: 100 * (fmean(first == second for first, second in combinations(mus, 2)) - chance),
        }


def _test_accuracy(scores: SearchScores, drawn: int | None) -> float:
    """Of the winner among that many settings, averaged over all such subsets."""
    ranked = scores.score("test_accuracy")[scores.ranking.order].mean(axis=1)
    return float((chances_to_win(len(ranked), min(drawn or len(ranked), len(ranked))) * ranked).sum())


def _winners_by_run(scores: SearchScores) -> list[dict[str, Any]]:
    """What each run, with its own seed, would select alone."""
    alone = (replace(scores, scores=scores.scores[:, [run]]) for run in range(scores.scores.shape[1]))
    return [dict(one.params(one.ranking.winner)) for one in alone]


def _shares_with_published_gain(dataset: str, found: dict[str, SearchScores], seed: Seed) -> dict[str, float]:
    """By method, the per cent of resamples in which its winner leads the best MLP by as much as the paper's did."""
    gain, runs = PUBLISHED_GAINS.get(dataset, fmean(PUBLISHED_GAINS.values())), found["mlp"].scores.shape[1]
    counts = [
        np.bincount(draw, minlength=runs) for draw in seed.child("resamples").integers(runs, plan.RESAMPLES, runs)
    ]
    on_test = {
        method: (scores.score("test_accuracy")[scores.winners_among(counts)] * counts).sum(axis=1) / runs
        for method, scores in found.items()
    }
    plain = on_test.pop("mlp")
    return {method: 100 * float(((its - plain).round(6) >= gain).mean()) for method, its in on_test.items()}


def _claims(series: dict[str, list[Any]]) -> list[Claim]:
    """One dataset gives no test."""
    family = {}
    for one in plan.HYPOTHESES:
        margin = plan.ACCURACY_MARGIN if one in plan.ACCURACY_HYPOTHESES else plan.SHARE_MARGIN
        if len(effects := [Effect(value) for _, value in series[f"effects/{one.key}"]]) > 1:
            family[one.key] = AcrossDatasets(ALL_SETS, effects, Beats(margin), "points")
    tests = corrected_tests(family)
    return [
        claim_across(one.key, "smoothing", one.text, "The paper does not test this.", [tests[one.key]] if tests else [])
        for one in plan.HYPOTHESES
    ]
