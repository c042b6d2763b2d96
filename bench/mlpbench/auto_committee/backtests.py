"""Backtests: a few trees learn from the rows before an origin, and answer those after it.

They decide how much of a trend goes on, and measure how errors grow with the distance in time.
"""

from dataclasses import dataclass, replace

import numpy as np

from mlpbench.auto_committee.inner_folds import TrainingData
from mlpbench.auto_committee.recipe import BACKTEST_RECIPE
from mlpbench.auto_committee.training import train_auto_committee
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.folds import first_instants
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import root_mean_square
from mlpbench.methods.method import Backtest

ORIGINS = (0.5, 0.65, 0.8)  # as shares of the rows
TREND_SHARES = (0.0, 0.5, 1.0)  # drop it, damp it, or go on; a tie goes to the first
HORIZON = 0.25  # of the earlier rows' span: how far ahead the choice looks
MOST_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Backtests:
    trend_share: float
    results: list[Backtest]  # with that share


def backtest(data: TrainingData, seed: Seed) -> Backtests:
    """Of a regression on rows in time order."""
    assert data.times is not None
    assert data.rows.y is not None
    sampled = np.sort(seed.child("rows").permutation(len(data.times))[:MOST_ROWS])
    times, y = np.unique(data.times[sampled], return_inverse=True)[1], data.rows.y
    shares = TREND_SHARES if data.continues_trend else TREND_SHARES[:1]
    results: dict[float, list[Backtest]] = {share: [] for share in shares}
    losses = dict.fromkeys(shares, 0.0)
    for origin in np.unique(first_instants(times, np.array(ORIGINS))).tolist() if times.any() else ():
        earlier, later = sampled[times < origin], sampled[times >= origin]
        if not np.ptp(y[earlier]):
            continue
        trained = train_auto_committee(data.take(earlier), 1, seed.child(origin), BACKTEST_RECIPE, trend_share=1)
        x, committee, trend = data.rows.x[later], trained.committee, trained.committee.trend
        scores, ahead = committee.scores(x), trend.way(x) - 1 if trend else np.zeros(len(x))
        is_near = ahead <= max(HORIZON, ahead.min())
        for share in shares:
            damped = trend and replace(trend, later_rise=share * (trend.later_rise or 0))
            predicted = replace(committee, trend=damped).in_units(scores, x)
            results[share].append(Backtest(earlier, trained.out_of_fold, later, predicted))
            # In logs, so that every origin counts alike, however large the target has grown.
            losses[share] += np.log(root_mean_square((predicted - y[later])[is_near]) or np.finfo(float).tiny)
    best = min(shares, key=lambda share: round(losses[share], 6))
    return Backtests(best, results[best])


def answers_for_new_groups(data: TrainingData, groups: IntArray, seed: Seed) -> FloatArray:
    """Each row's, from trees that saw no row of its group."""
    return train_auto_committee(replace(data, groups=groups), 1, seed, BACKTEST_RECIPE).out_of_fold
