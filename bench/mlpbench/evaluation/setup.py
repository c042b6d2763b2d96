"""How a table is split, encoded and trained on."""

from typing import Literal, TypeAlias

from pydantic import Field, PositiveInt

from mlpbench.frozen_model import Model
from mlpbench.methods.core.run import EDR_SCANS
from mlpbench.methods.smoothing.grid import Activation
from mlpbench.training.trial import Schedule

Protocol: TypeAlias = Literal["paper", "plain"]
PROTOCOLS: tuple[Protocol, ...] = ("paper", "plain")

PLAIN_SCHEDULE = Schedule(learning_rate=1e-3, max_epochs=800)


class Setup(Model):
    """One dataset under one protocol."""

    dataset: str
    protocol: Protocol = "plain"


class TableSetup(Setup):
    """The defaults are the `plain` protocol."""

    schedule: Schedule = PLAIN_SCHEDULE
    holdout: float = Field(default=0.2, gt=0, lt=1)
    split: Literal["fixed", "random"] = "fixed"
    coding: Literal["one_hot", "ordinal"] = "one_hot"
    standardise: bool = True
    input_scale: float = Field(default=1.0, gt=0)
    output: Activation = "tanh"
    stop_on: Literal["original", "smoothed"] = "original"
    edr_r: tuple[PositiveInt, ...] = Field(default=EDR_SCANS, min_length=1)
