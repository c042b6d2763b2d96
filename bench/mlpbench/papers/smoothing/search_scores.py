"""What a search found of one method: every setting's scores, and what selecting among them buys."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.records.record import Params
from mlpbench.core.seeds import Seed
from mlpbench.methods.method import params_of
from mlpbench.methods.selection import SettingRanks, rank

SCORES = ("validation_accuracy", "validation_error", "test_accuracy", "best_epoch")
SELECTION_DRAWS = 100


class WinnerRun(NamedTuple):
    """The selected setting in one run."""

    answers: IntArray  # on the test rows
    curves: FloatArray | None  # [epoch, (training, validation)], of a second training
    best_epoch: int


@dataclass(frozen=True, eq=False)
class SearchScores:
    """A candidate is one of the settings at one of the rates. They are numbered rate by rate."""

    settings: Sequence[Any]
    rates: Sequence[float]
    scores: FloatArray  # [candidate, run, score], in the order of SCORES; NaN where a net diverged
    winner_runs: list[WinnerRun] = field(default_factory=list)  # if it was examined

    def __len__(self) -> int:
        return len(self.scores)

    def at(self, index: int) -> tuple[Any, float]:
        rate, setting = divmod(index, len(self.settings))
        return self.settings[setting], self.rates[rate]

    def score(self, name: str) -> FloatArray:
        return self.scores[..., SCORES.index(name)]

    def params(self, index: int) -> Params:
        setting, rate = self.at(index)
        return params_of(setting) | ({"learning_rate": rate} if len(self.rates) > 1 else {})

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:
        """By axis, each candidate's value."""
        rows = (
            [tuple(params_of(one).values()) for one in self.settings]
            if hasattr(self.settings[0], "params")
            else self.settings
        )
        columns = [column * len(self.rates) for column in zip(*rows, strict=True)]
        columns.append(tuple(rate for rate in self.rates for _ in self.settings))
        return dict(zip(self.params(0), columns, strict=False))

    @cached_property
    def ranking(self) -> SettingRanks:
        keys = self.settings if len(self.rates) == 1 else [self.at(index) for index in range(len(self))]
        return rank(keys, self.score("validation_accuracy"), self.score("validation_error"), min(self.rates))

    def winners_among(self, counts: Sequence[IntArray]) -> IntArray:
        """For each resample, which says how often it takes each run. Ties go by the rank on all runs."""
        order = self.ranking.order
        on_validation = self.score("validation_accuracy")[order]
        return order[[(on_validation @ taken).round(6).argmax() for taken in counts]]

    def selection_spread(self) -> float:
        """The standard deviation of the winner's mean test accuracy, if resampled runs select it."""
        runs = self.scores.shape[1]
        draws = Seed(0).child("selection").integers(runs, SELECTION_DRAWS, runs)
        winners = self.winners_among([np.bincount(draw, minlength=runs) for draw in draws])
        return round(float(self.score("test_accuracy")[winners].mean(axis=1).std()), 6)

    def selection_curve(self) -> list[list[float]]:
        """For k of 1, 2, 4 and so on up to all: k, and the winner's mean validation and test accuracy among k."""
        ranked = self.scores[self.ranking.order][..., [0, 2]].mean(axis=1)
        sizes = dict.fromkeys([*(2**power for power in range(len(ranked).bit_length())), len(ranked)])
        return [[k, *(chances_to_win(len(ranked), k)[:, None] * ranked).sum(axis=0).round(8).tolist()] for k in sizes]


def chances_to_win(candidates: int, drawn: int) -> FloatArray:
    """For each rank, best first, the chance that it is the best of that many drawn at random."""
    left = np.arange(candidates, 0, -1)
    none_so_far = np.cumprod(np.r_[1, ((left - drawn) / left).clip(0)[:-1]])
    return np.asarray(none_so_far * drawn / left)
