"""How to read a file, where the file alone does not say."""

from typing import Literal

from pydantic import Field

from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.metrics import TaskName
from mlpbench.data.columns.schema import DateOrder

# The options that only some formats have a use for.
LAYOUT_OPTIONS = ("encoding", "header", "delimiter", "skip_rows", "sheet")

# Their whole effect shows in a table's checksum, so two runs that differ only in them may be the same experiment.
SPLIT_OPTIONS = {"time", "no_time", "split_twins", "counts_are_classes", "earlier_time_names"}


class ReadOptions(FrozenModel):
    """None means: work it out from the file, or stop and ask."""

    target: str | None = None
    ignore: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    encoding: str = "utf-8"
    header: bool | None = None
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    decimal: Literal[".", ","] | None = None
    skip_rows: int = Field(default=0, ge=0)
    sheet: str | None = None
    group: str | None = None
    keep_twins_together: bool = False
    relabel: tuple[str, ...] = ()  # each OLD=NEW
    drop_classes_under: int = Field(default=0, ge=0)
    keep: tuple[str, ...] = ()
    date_order: DateOrder | None = None
    drop_unlabelled: bool = False
    task: TaskName | None = None
    time: str | None = None
    no_time: bool = False
    split_twins: bool = False
    counts_are_classes: bool = False  # for the records of earlier releases, which took them so
    earlier_time_names: bool = False  # and for those of format 4

    # What a model's training file has shown, for a file of new rows that may be too short to show it.
    expected_names: tuple[str, ...] = Field(default=(), exclude=True)
    usual_delimiter: str | None = Field(default=None, exclude=True)
