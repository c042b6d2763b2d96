"""How the committee paper is read: every setting, under the `paper` and the `plain` protocol, and its origin."""

from typing import Literal, TypeAlias

from pydantic import Field, PositiveInt

from mlpbench.benchmark.splits import Protocol, Setup
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.nets.net import Schedule
from mlpbench.papers.paper import Choice

TESTS = ("easy", "hard")
TABLE_ENSEMBLES = ("init", "codes", "subsets")
GROWING_ENSEMBLES = ("init", "init_non_distorting", "codes", "features")  # those of Figure 2

# The paper's voters give only a label, and it does not say what becomes of a tie.
# rank: the tied label that the best of its voters gave, by validation error. The protocol's rule.
# probability: the tied label with the highest mean probability, which is more than a voter tells.
# rejected: no answer, and so no error.  wrong: no answer, which counts as an error.
TieRule: TypeAlias = Literal["rank", "probability", "rejected", "wrong"]


class DigitSplit(FrozenModel):
    train: PositiveInt = 10_000
    validation: PositiveInt = 5_000
    easy: PositiveInt = 5_000


class CommitteeSetup(Setup):
    """The defaults are the `plain` protocol."""

    schedule: Schedule = Schedule(0.5, max_epochs=100, patience=15, init_range=0.3, stop_on="error_rate")
    split: DigitSplit = DigitSplit()
    hidden: PositiveInt = 66
    code_bits: int = Field(default=10, ge=4, le=256)
    vote_ties: TieRule = "rank"
    resampled: Literal["digits", "writers"] = "writers"  # of the hard test, for the claims' intervals


def committee_setup(dataset: str, protocol: Protocol) -> CommitteeSetup:
    names_its_writers = dataset != "nist"
    plain = CommitteeSetup(dataset=dataset, resampled="writers" if names_its_writers else "digits")
    return plain if protocol == "plain" else plain.but(protocol="paper", code_bits=4)


def is_calibrated(setup: CommitteeSetup, ensemble: str, test: str) -> bool:
    """Whether a setting was chosen to land near these published cells, which then confirm nothing."""
    return (setup.protocol, ensemble, test) == ("paper", "codes", "hard")


CHOICES = (
    Choice("split", "stated", "10,000 train, 5,000 validation, 5,000 easy test; all hard digits"),
    Choice("images", "stated", "8×8 with 256 greys, distorting or not"),
    Choice("resampling", "assumed", "crop to the ink, resample by area, divide by 255"),
    Choice("net", "assumed", "64-66-M logistic units; about 5,000 weights is stated for the final pair"),
    Choice("training", "assumed", "squared error, rate 0.5, weights U[-0.3, 0.3], update after each sample"),
    Choice("stopping", "assumed", "at most 100 epochs, patience 15 on the validation error rate"),
    Choice("random codes", "assumed", "distinct codewords, no constant bit, a new code for each member"),
    Choice(
        "code length", "calibrated", "4 bits, on the `codes` cells of the hard test, with MNIST's digits", "10 bits"
    ),
    Choice("similarity", "assumed", "one-hot: the output; codes: (1 + dot/bits)/2 on ±1 values"),
    Choice("rules", "stated", "equations 1 to 4, weighted average, vote with a quorum"),
    Choice("vote ties", "assumed", "go to the tied label of the member with the lowest validation error"),
    Choice("best member", "assumed", "lowest validation error"),
    Choice("runs", "assumed", "ten, each with its own split and nets; the paper has one"),
)
