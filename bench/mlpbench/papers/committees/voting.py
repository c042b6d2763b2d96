"""The vote on the digits. The paper's voters give only a label, and it does not say what becomes of a tie."""

from typing import Literal, TypeAlias

import numpy as np

from mlpbench.core.arrays import BoolArray, IntArray

# rank: the tied label that the best of its voters gave, by validation error. The protocol's rule.
# probability: the tied label with the highest mean probability, which is more than a voter tells.
# rejected: no answer, and so no error.  wrong: no answer, which counts as an error.
TieRule: TypeAlias = Literal["rank", "probability", "rejected", "wrong"]


def plurality(answers: IntArray) -> tuple[IntArray, BoolArray]:
    """From labels [member, row], best member first: each row's winner by the rank rule, and whether it was tied."""
    support = (answers[:, None] == answers).sum(axis=0)  # [member, row]: the votes for that member's label
    most = support.max(axis=0)
    winners = np.take_along_axis(answers, support.argmax(axis=0)[None], axis=0)[0]
    return winners, np.asarray((support == most).sum(axis=0) > most)


def vote_mistakes(answers: IntArray, by_probability: IntArray, labels: IntArray, ties: TieRule) -> BoolArray:
    """`answers` are as `plurality` takes them, and `by_probability` is the vote's answer under that tie rule."""
    winners, is_tied = plurality(answers)
    by_tie_rule = {
        "rank": winners != labels,
        "probability": by_probability != labels,
        "rejected": (winners != labels) & ~is_tied,
        "wrong": (winners != labels) | is_tied,
    }
    return np.asarray(by_tie_rule[ties])
