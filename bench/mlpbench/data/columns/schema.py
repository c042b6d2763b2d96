"""What each column of a table is. It is learnt once and stored, so that nothing about new rows is guessed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mlpbench.core.arrays import FloatArray

TimeKind: TypeAlias = Literal["date", "time", "duration"]
DateOrder: TypeAlias = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class Column:
    """Its cells become numbers, seconds, or positions in `levels`."""

    name: str
    levels: tuple[str, ...] | None = None  # the categories of a text column
    time: TimeKind | None = None
    date_order: DateOrder | None = None  # where the training rows showed one
    decimal: str | None = None  # its own mark, or else the schema's
    reaches_hundreds: bool = True  # whether a new 1,234 could well be a thousand and more
    has_thousands_points: bool = False  # as in 2.500, which pandas misreads
    has_strays: bool = False  # training had words among its numbers or times, which count as missing
    is_indicator: bool = False  # one number and blanks
    # Models of formats 1 and 2 know none of the following.
    offsets: tuple[float, ...] | None = None  # from UTC, that training had; None or just 0 converts to UTC
    years: tuple[int, int] | None = None  # its first and last, which give a year of two digits its century
    has_short_years: bool = False
    is_percent: bool | None = None  # whether its numbers had per cent signs
    range: tuple[float, float] | None = None  # of its numbers
    usual_range: tuple[float, float] | None = None  # new ones beyond it draw a warning
    blank_share: float | None = None
    has_digests: bool = False  # whether `levels` holds only a digest of each category

    @property
    def kind(self) -> str:
        return self.time or ("number" if self.levels is None else "category")


class ColumnValues(NamedTuple):
    column: Column
    values: FloatArray  # [row]

    @property
    def name(self) -> str:
        return self.column.name


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]  # those that a model needs
    target: str
    names: tuple[str, ...]  # all the training table's columns, in their order
    has_header: bool = True
    delimiter: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    relabel: tuple[str, ...] = ()
    positions: tuple[int, ...] = ()  # of `columns` among `names`, which may hold one name twice
    target_decimal: str | None = None  # in regression

    @cached_property
    def usual_ranges(self) -> FloatArray:
        """[lowest and highest, column]."""
        return np.array([column.usual_range or (-np.inf, np.inf) for column in self.columns]).reshape(-1, 2).T

    def namesakes_before(self, number: int) -> int:
        """How many of the training table's columns had the name of `columns[number]`, and stood before it."""
        name = self.columns[number].name
        if self.positions:
            return self.names[: self.positions[number]].count(name)
        return sum(column.name == name for column in self.columns[:number])


def unused_name(wanted: str, names: Sequence[str]) -> str:
    """The name, lengthened until it is none of `names`."""
    while wanted in names:
        wanted += "_"
    return wanted
