"""Where a user's own method stands in a suite."""

import numpy as np
import scipy

from mlpbench.benchmark.statistics.ranks import datasets_needed, log_losses, own_pairs
from mlpbench.core.records.record import ALPHA, Pair, Ranking, Record
from mlpbench.core.wording import counted, listed
from mlpbench.report.metric_formats import deciding_metric, means_of

MOST_NAMED = 5


def own_labels(record: Record) -> list[str]:
    return list(dict.fromkeys([*(one.method for one in record.controls), *record.settings.get("estimators", ())]))


def standing(record: Record, ranking: Ranking, label: str) -> str:
    words = deciding_metric(record).words
    if label not in ranking.mean_ranks:
        return f"{label} has no {words} on any dataset, so it is not ranked."
    rank = ranking.mean_ranks[label]
    place = 1 + sum(other < rank for other in ranking.mean_ranks.values())
    verb = "shares" if list(ranking.mean_ranks.values()).count(rank) > 1 else "takes"
    sentence = (
        f"{label} {verb} place {place} of {len(ranking.mean_ranks)} on {words} across "
        f"{counted(ranking.datasets, 'dataset')}"
    )
    if failed := sum(failure.method == label for failure in record.failures):
        sentence += f", having failed on {failed}"
    pairs = own_pairs(ranking.pairs, label)
    if ranking.datasets < datasets_needed(len(pairs)):
        return f"{sentence}, but that is too few datasets for a test: it needs {datasets_needed(len(pairs))} or more."
    parts = []
    for verdict in ("beats", "loses to", "cannot be told from"):
        if rivals := [pair.b for pair in pairs if own_verdict(record, pair) == verdict]:
            many = f"{'all ' * (len(rivals) == len(pairs))}{len(rivals)} rivals"
            parts.append(f"{verdict} {listed(rivals) if len(rivals) <= MOST_NAMED else many}")
    return f"{sentence}: it {'; it '.join(parts)}." if parts else f"{sentence}."


def own_verdict(record: Record, pair: Pair) -> str:
    """The side is that of the signed ranks, which the test weighs. The count of wins or the mean could mislead."""
    if pair.p_holm >= ALPHA:
        return "cannot be told from"
    metric = deciding_metric(record)
    ours, theirs = (means_of(record, method, metric.name) for method in (pair.a, pair.b))
    shared = [dataset for dataset in ours if dataset in theirs]
    scores = {pair.a: np.array([ours[one] for one in shared]), pair.b: np.array([theirs[one] for one in shared])}
    scores = log_losses(scores) if record.ranking and record.ranking.by_ratio else scores
    gains = metric.direction * (scores[pair.a] - scores[pair.b])
    return "beats" if (np.sign(gains) * scipy.stats.rankdata(np.abs(gains))).sum() > 0 else "loses to"
