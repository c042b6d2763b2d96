"""The study's plan. It was committed before the study ran, and a change to it makes another study.

The seed is the default, 0. Tables take the values of λ that `ncl/RULE` selects from, and the rows and schedule of
`beyond`. Digits take the committee paper's nets, splits and hard test. Every committee answers by its output average.
"""

from collections.abc import Mapping
from typing import NamedTuple

FOLDS = 5
DIGITS = "nist"
DIGIT_RUNS = 10
DIGIT_COUPLINGS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)

MEMBERS = 5
FEWER_MEMBERS = (2, 3)

# Claims about λ itself set this value against 0, from the same starting weights, so that no selection blurs them.
STRONG_COUPLING = 0.9

# In points of error; on the digits that is about the 3% of the error that the paper's claims take.
TABLE_MARGIN = 0.5
DIGIT_MARGIN = 0.25
CORRELATION_MARGIN = 0.05

# The systems. On tables the one net is `mlp`, and on the digits the best of the five `init` members.
NCL = "ncl/average"
UNCOUPLED = "ncl_uncoupled/average"  # λ = 0, selected from as many starts as `ncl` has values of λ
APART = "init/average"
ONE_NET = "one_net"
ONE_LARGE_NET = "one_large_net"


def ncl_of(members: int) -> str:
    return f"ncl_of_{members}/average"


def ncl_at(coupling: float) -> str:
    return f"ncl_at_{coupling:g}/average"


# What is measured on test rows, at each λ. The other systems have only the first.
ERROR, MEMBER_ERROR, CORRELATION = MEASURES = ("error", "member_error", "error_correlation")


class WeightedHypothesis(NamedTuple):
    """Its effect is a weighted sum of systems' measures, and above 0 favours it."""

    key: str
    text: str
    weights: Mapping[str, int]
    measure: str = ERROR


def _lower(key: str, text: str, system: str, than: str, measure: str = ERROR) -> WeightedHypothesis:
    return WeightedHypothesis(key, text, {than: 1, system: -1}, measure)


def _give_most(key: str, text: str, members: int) -> WeightedHypothesis:
    """What so few members gain over one net, minus what the rest of the five add."""
    return WeightedHypothesis(key, text, {ONE_NET: 1, ncl_of(members): -2, NCL: 1})


_STRONG, _NONE = ncl_at(STRONG_COUPLING), ncl_at(0)

# Each is tested two-sided by Student's t, with Holm's correction over the nine: once on the tables, once on the digits.
HYPOTHESES = (
    _lower("beats-uncoupled", "NCL beats λ = 0 with as many candidates", NCL, UNCOUPLED),
    _lower("beats-apart", "NCL beats five nets trained apart", NCL, APART),
    _lower("beats-one-large-net", "NCL beats one net as large", NCL, ONE_LARGE_NET),
    _lower("beats-one-net", "NCL beats one net of a member's size", NCL, ONE_NET),
    _lower("lowers-correlation", "λ = 0.9 lowers the errors' correlation", _STRONG, _NONE, CORRELATION),
    _lower("weakens-members", "λ = 0.9 makes the members worse", _NONE, _STRONG, MEMBER_ERROR),
    _lower("helps-committee", "λ = 0.9 makes the committee better", _STRONG, _NONE),
    _give_most("two-give-most", "Two members give most of NCL's gain", 2),
    _give_most("three-give-most", "Three members give most of NCL's gain", 3),
)
