"""Methods across datasets, as Demšar (2006) and Benavoli, Corani and Mangili (2016) advise.

Friedman's test asks whether the methods differ at all, and Wilcoxon's signed-rank test with Holm's correction which
pairs do.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np
import scipy  # its `stats` loads on first use, and takes half a second

from mlpbench.core.arrays import FloatArray
from mlpbench.core.metrics import Metric
from mlpbench.core.records.record import ALPHA, Pair, Ranking, Record
from mlpbench.core.stats.intervals import Estimate, holm

# Means that agree this far are equal: only the order of summation parts them.
TIE_DIGITS = 9
MIN_FRIEDMAN_DATASETS = 3
MOST_COUNTED, MOST_COUNTED_WITH_TIES = 50, 13  # datasets
SMALLEST_RATIO = 1e-9


def ranking_of(
    record: Record, datasets: Iterable[str], methods: Iterable[str], metric: Metric, by_ratio: bool, own: Iterable[str]
) -> Ranking | None:
    """Of a suite. A method that does not suit every dataset has not failed, so it is tested in pairs but not ranked."""
    scores = {(cell.dataset, cell.method): cell.mean for cell in record.cells if cell.metric == metric.name}
    means = {method: [scores.get((dataset, method), math.nan) for dataset in datasets] for method in methods}
    means = {method: values for method, values in means.items() if not all(map(math.isnan, values))}
    tried = scores.keys() | {(failure.dataset, failure.method) for failure in record.failures}
    unranked = [method for method in means if any((dataset, method) not in tried for dataset in datasets)]
    if len(unranked) == len(means):
        return None
    ranking = rank_methods(means, metric, unranked, by_ratio)
    return ranking.but(own_pairs={label: own_pairs(ranking.pairs, label) for label in own})


def own_pairs(pairs: Sequence[Pair], method: str) -> list[Pair]:
    """Each with the method as `a`. Who asks about one method makes only these tests, so only they are allowed for."""
    its = [pair if pair.a == method else _turned(pair) for pair in pairs if method in (pair.a, pair.b)]
    return [pair.but(p_holm=p) for pair, p in zip(its, holm([pair.p for pair in its]), strict=True)]


def _turned(pair: Pair) -> Pair:
    interval = pair.interval and (-pair.interval[1], -pair.interval[0])
    return pair.but(
        a=pair.b, b=pair.a, wins=pair.losses, losses=pair.wins, difference=-pair.difference, interval=interval
    )


def datasets_needed(pairs: int) -> int:
    """The fewest with which even a clean sweep of wins would pass Holm's first step."""
    return math.floor(math.log2(2 * max(pairs, 1) / ALPHA)) + 1


def rank_methods(
    means: Mapping[str, Sequence[float]], metric: Metric, unranked: Sequence[str] = (), by_ratio: bool = False
) -> Ranking:
    """`means` has each method's mean on every dataset, with NaN where it has none.

    A gap ranks last on its dataset, and a pair is tested on the datasets where both have a score. The `unranked`
    are tested in pairs too. With `by_ratio`, losses are compared by the log of their ratio.
    """
    scores = {method: np.array(values, float) for method, values in means.items()}
    scores = log_losses(scores) if by_ratio else scores
    ranked = [method for method in scores if method not in unranked]
    goodness = metric.direction * np.array([scores[method] for method in ranked]).round(TIE_DIGITS)
    ranks = scipy.stats.rankdata(-np.nan_to_num(goodness, nan=-np.finfo(float).max), axis=0)  # [method, dataset]
    mean_ranks = dict(sorted(zip(ranked, ranks.mean(axis=1).tolist(), strict=True), key=lambda item: item[1]))
    order = [*mean_ranks, *unranked]
    pairs = [pair for a, b in combinations(order, 2) if (pair := compare_pair(a, b, scores[a] - scores[b], metric))]
    adjusted = holm([pair.p for pair in pairs])
    return Ranking(
        metric=metric.name,
        by_ratio=by_ratio,
        datasets=ranks.shape[1],
        mean_ranks=mean_ranks,
        friedman_p=_friedman_p(ranks),
        pairs=[pair.but(p_holm=p) for pair, p in zip(pairs, adjusted, strict=True)],
    )


def log_losses(losses: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
    """By method, over each dataset's largest. A perfect method counts as a billion times better than the worst."""
    largest = np.nan_to_num(np.array(list(losses.values()))).max(axis=0).clip(np.finfo(float).tiny)
    return {method: np.log(np.maximum(its / largest, SMALLEST_RATIO)) for method, its in losses.items()}


def compare_pair(a: str, b: str, differences: FloatArray, metric: Metric) -> Pair | None:
    """`differences` are a's means minus b's. None if they share no dataset."""
    differences = differences[~np.isnan(differences)].round(TIE_DIGITS)
    if not len(differences):
        return None
    gains = metric.direction * differences
    p = wilcoxon_p(differences)
    return Pair(
        a=a,
        b=b,
        wins=int((gains > 0).sum()),
        ties=int((gains == 0).sum()),
        losses=int((gains < 0).sum()),
        difference=float(differences.mean()),
        interval=Estimate.of_mean(differences.tolist()).interval if len(differences) > 1 else None,
        p=p,
        p_holm=p,
    )


def wilcoxon_p(differences: FloatArray) -> float:
    """Two-sided. The ranks of zeros are split between the two sides, as Demšar has it.

    SciPy's choice between counting and the normal curve has changed between its versions. This is that of 1.17.
    """
    if len(differences) < 2 or not differences.any():
        return 1.0
    ranks, is_zero = scipy.stats.rankdata(np.abs(differences)), differences == 0
    has_ties = is_zero.any() or len(np.unique(ranks)) < len(ranks)
    if len(ranks) > (MOST_COUNTED_WITH_TIES if has_ties else MOST_COUNTED):
        return math.erfc(abs((np.sign(differences) * ranks).sum()) / math.sqrt(2 * np.square(ranks).sum()))
    doubled = (2 * ranks).astype(int)  # a tie's rank may end in a half
    ways = np.ones(1)  # for each sum of doubled ranks, the choices of signs that give it
    for rank in doubled[~is_zero]:
        ways = np.pad(ways, (0, rank)) + np.pad(ways, (rank, 0))
    smaller_side = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    return min(1.0, float(2 * ways[: smaller_side + 1].sum() / ways.sum()))


def _friedman_p(ranks: FloatArray) -> float | None:
    methods, datasets = ranks.shape
    if methods < 3 or datasets < MIN_FRIEDMAN_DATASETS:
        return None
    if not np.ptp(ranks):
        return 1.0
    return float(scipy.stats.friedmanchisquare(*ranks).pvalue)
