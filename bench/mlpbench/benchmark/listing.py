"""Which of its rules stands for a committee in a leaderboard."""

from collections.abc import Sequence

from mlpbench.core.metrics import Metric


def listed_rules(metric: Metric) -> tuple[str, str]:
    """Best first. The paper's reference rule is too sure of itself, so probabilities go by the output average."""
    return ("average", "probability") if metric.needs_probabilities else ("probability", "average")


def relisted(listed: Sequence[str], methods: Sequence[str], baseline: str, metric: Metric) -> list[str]:
    """For another metric. `methods` are all that were run."""
    wanted, other = listed_rules(metric)

    def renamed(name: str) -> str:
        family, _, rule = name.partition("/")
        better = f"{family}/{wanted}"
        return better if rule == other and name != baseline and better in methods and better not in listed else name

    return list(map(renamed, listed))
