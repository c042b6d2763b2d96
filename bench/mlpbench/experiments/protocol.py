"""How the papers are read: every setting, under the `paper` and the `plain` protocol, and its origin."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field, PositiveInt

from mlpbench.data.catalogue import is_known
from mlpbench.methods.edr import REPEATS
from mlpbench.methods.grid import Activation
from mlpbench.records.record import Model
from mlpbench.training.net import Schedule

Protocol: TypeAlias = Literal["paper", "plain"]
PROTOCOLS: tuple[Protocol, ...] = ("paper", "plain")


class SmoothingSetup(Model):
    """The defaults are the `plain` protocol."""

    dataset: str
    protocol: Protocol = "plain"
    schedule: Schedule = Schedule(learning_rate=1e-3, max_epochs=800)
    holdout: float = Field(default=0.2, gt=0, lt=1)
    split: Literal["fixed", "random"] = "fixed"
    coding: Literal["one_hot", "ordinal"] = "one_hot"
    standardise: bool = True
    input_scale: float = Field(default=1.0, gt=0)
    output: Activation = "tanh"
    stop_on: Literal["original", "smoothed"] = "original"
    edr_r: tuple[PositiveInt, ...] = Field(default=REPEATS, min_length=1)


class DigitSplit(Model):
    train: PositiveInt = 10_000
    validation: PositiveInt = 5_000
    easy: PositiveInt = 5_000


class CommitteeSetup(Model):
    """The defaults are the `plain` protocol."""

    dataset: str
    protocol: Protocol = "plain"
    schedule: Schedule = Schedule(0.5, max_epochs=100, patience=15, init_range=0.3, stop_on="error_rate")
    split: DigitSplit = DigitSplit()
    hidden: PositiveInt = 66
    code_bits: int = Field(default=10, ge=4, le=256)


def smoothing_setup(dataset: str, protocol: Protocol) -> SmoothingSetup:
    plain = SmoothingSetup(dataset=dataset)
    if protocol == "plain":
        return plain
    return plain.but(
        protocol="paper",
        schedule=replace(plain.schedule, patience=50),
        coding="ordinal",
        standardise=dataset == "tictactoe",
        input_scale=5.0 if dataset == "ripley" else 1.0,
        edr_r=(3,),
    )


def file_setup(path: str) -> SmoothingSetup:
    """A file that is named like one of the papers' datasets must not be held to their published figures."""
    name = Path(path).name
    return SmoothingSetup(dataset=f"./{name}" if is_known(name) else name)


def committee_setup(dataset: str, protocol: Protocol) -> CommitteeSetup:
    plain = CommitteeSetup(dataset=dataset)
    return plain if protocol == "plain" else plain.but(protocol="paper", code_bits=4)


def is_calibrated(protocol: Protocol, dataset: str, method: str) -> bool:
    """Whether a setting was chosen to land near this published cell, which then confirms nothing."""
    return protocol == "paper" and (
        method == "edr"
        or (method == "mlp" and dataset in ("ripley", "tictactoe"))
        or (method.startswith("codes/") and dataset.endswith("/hard"))
    )


class Choice(NamedTuple):
    setting: str
    origin: Literal["stated", "assumed", "calibrated"]
    paper: str
    plain: str = ""  # where it differs


CHOICES = {
    "smoothing": (
        Choice("training", "stated", "squared error, rate 0.001, at most 800 epochs, weights U[-0.1, 0.1]"),
        Choice("update", "assumed", "after each sample, half squared error, no momentum, new order each epoch"),
        Choice("units", "assumed", "one tanh hidden layer with biases; tanh output for MLP and EDR"),
        Choice("holdout", "stated", "20% of the training rows, for stopping and selection"),
        Choice(
            "stopping",
            "assumed",
            "stratified holdout; squared error on the original targets; best epoch kept",
        ),
        Choice("patience", "calibrated", "50 epochs, on the Tic-tac-toe MLP cell", "none: best of 800"),
        Choice("Ripley split", "assumed", "250 train, 1000 test, as distributed"),
        Choice("Ripley inputs", "calibrated", "times 5, on the Ripley MLP cell", "standardised"),
        Choice("Ionosphere split", "assumed", "first 201 rows train, last 150 test"),
        Choice("Ionosphere inputs", "assumed", "as distributed", "standardised"),
        Choice("Tic-tac-toe split", "assumed", "575 train, 383 test, one fixed list"),
        Choice(
            "Tic-tac-toe inputs",
            "calibrated",
            "b=0, o=1, x=2, standardised, on the Tic-tac-toe MLP cell",
            "one-hot, standardised",
        ),
        Choice("MLP_ST start", "stated", "the run's trained MLP of size N_ST"),
        Choice("MLP_ST stopping", "assumed", "starts afresh"),
        Choice("selection", "assumed", "mean validation accuracy; ties by squared error, units, then values"),
        Choice("EDR", "assumed", "R scans an epoch; scan k takes rows with error above k/R of the largest"),
        Choice("EDR's R", "calibrated", "3, on the EDR column", "selected from 2, 3, 5, 10"),
        Choice("spread", "assumed", "sample standard deviation over holdouts, weights and orders"),
    ),
    "committees": (
        Choice("split", "stated", "10,000 train, 5,000 validation, 5,000 easy test; all hard digits"),
        Choice("images", "stated", "8×8 with 256 greys, distorting or not"),
        Choice("resampling", "assumed", "crop to the ink, resample by area, divide by 255"),
        Choice("net", "assumed", "64-66-M logistic units; about 5,000 weights is stated for the final pair"),
        Choice("training", "assumed", "squared error, rate 0.5, weights U[-0.3, 0.3], update after each sample"),
        Choice("stopping", "assumed", "at most 100 epochs, patience 15 on the validation error rate"),
        Choice("random codes", "assumed", "distinct codewords, no constant bit, a new code for each member"),
        Choice("code length", "calibrated", "4 bits, on the `codes` cells of the hard test", "10 bits"),
        Choice("similarity", "assumed", "one-hot: the output; codes: (1 + dot/bits)/2 on ±1 values"),
        Choice("rules", "stated", "equations 1 to 4, weighted average, vote with a quorum"),
        Choice("vote ties", "assumed", "go to the higher mean probability"),
        Choice("best member", "assumed", "lowest validation error"),
        Choice("runs", "assumed", "ten, each with its own split and nets; the paper has one"),
    ),
}


def origins(paper: str, protocol: Protocol) -> dict[str, str]:
    """Where `plain` differs it takes the ordinary choice, so nothing in it is calibrated."""
    return {
        choice.setting: "assumed" if protocol == "plain" and choice.plain else choice.origin
        for choice in CHOICES[paper]
    }
