"""A table's values to a method's inputs, fitted on training rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.category_means import UNSEEN, CategoryMeans
from mlpbench.core.fingerprint import distinct_rows
from mlpbench.core.target_scale import magnitude_of
from mlpbench.data.columns.numbers import varies
from mlpbench.data.columns.schema import Column
from mlpbench.data.columns.times import DAY
from mlpbench.data.formats import sheet
from mlpbench.data.preprocessing.column_encoders import (
    QUANTITIES,
    YEAR,
    ColumnEncoder,
    Derived,
    EncodingPlan,
    Lookup,
    ScaledColumn,
    SideBySide,
    expand,
)

# Records name it, and stored scores hang on it. Raise it when tables are read or encoded otherwise.
ENCODING_VERSION = 2

# In the robust encoding, a column of more categories than this has flags only for those with this share of the rows.
MOST_FLAGS, FLAGGED_SHARE = 100, 0.01

_CYCLES: dict[str, dict[str, float]] = {
    "date": {
        **dict.fromkeys(("time of year", "winter", "autumn"), YEAR),
        "day of month": YEAR / 12,
        **dict.fromkeys(("time of day", "night", "evening"), DAY),
    },
    "time": dict.fromkeys(("night", "evening"), 0),  # with no trend to stand in for
}
NEARLY_ROUND = 0.92
MOST_MERGED = 0.05  # of a column's distinct values


@dataclass(frozen=True, eq=False)
class Encoder:
    codes: tuple[ColumnEncoder, ...]  # by column
    scale: float = 1.0
    numbered: tuple[int, ...] = ()  # the inputs that only number a column's many categories, for `CategoryMeans`
    means: CategoryMeans | None = None  # if the encoder replaces those itself

    @classmethod
    def standard(
        cls,
        columns: Sequence[Column],
        values: FloatArray,
        high_cardinality: Sequence[int] = (),
        *,
        one_hot: bool = True,
        standardise: bool = True,
        scale: float = 1.0,
    ) -> "Encoder":
        """For the plain nets and the baselines: medians for missing numbers, flags for categories, all standardised."""
        fit = partial(_standardised, standardise=standardise)
        only_indicators = all(column.is_indicator for column in columns)
        codes: list[ColumnEncoder] = []
        for number, (column, cells) in enumerate(zip(columns, values.T, strict=True)):
            if number in high_cardinality:
                codes.append((_numbering_with_unseen if column.has_digests else _numbering)(column, cells))
            elif column.is_indicator:
                codes.append(_derived("is missing", cells, fit) if only_indicators else SideBySide(()))
            elif column.time:
                codes.append(SideBySide((fit(cells), *_calendar(column, cells, fit))))
            else:
                codes.append(fit(_seen(column, cells), one_hot=one_hot and column.levels is not None))
        return cls(tuple(codes), scale, _last_inputs(codes, high_cardinality))

    @classmethod
    def robust(cls, columns: Sequence[Column], values: FloatArray, high_cardinality: Sequence[int] = ()) -> "Encoder":
        """For the strong committee: no far value spoils the others, and that a cell is missing is an input."""
        rows = distinct_rows(values)[0]  # so that a repeated row and a heavy one are encoded alike
        codes: list[ColumnEncoder] = []
        numbered = []
        for number, (column, cells) in enumerate(zip(columns, (one.take(rows) for one in values.T), strict=True)):
            if column.levels is None:
                calendar = _calendar(column, cells, _centred, _seen_whole(cells)) if column.time else ()
                codes.append(SideBySide((_finest(cells), *calendar, *_missing_flag(cells))))
            elif {level.casefold() for level in column.levels} == {"true", "false"}:
                codes.append(_truth(column.levels, cells))
            elif number in high_cardinality or len(np.unique(cells)) > MOST_FLAGS:
                flags = _flags(column, cells, FLAGGED_SHARE * max(len(high_cardinality), 1))
                codes.append(SideBySide((flags, _numbering_with_unseen(column, cells))))
                numbered.append(number)
            else:
                codes.append(_flags(column, cells, 0))
        return cls(tuple(codes), 1.0, _last_inputs(codes, numbered))

    @property
    def column_of_input(self) -> IntArray:
        """Columns that give no input are not counted."""
        widths = [code.width for code in self.codes if code.width] or [1]
        columns = np.repeat(np.arange(len(widths)), widths)
        return self.means.rearranged(columns) if self.means else columns

    def first_input(self, column: int) -> int:
        return sum(code.width for code in self.codes[:column])

    @property
    def width(self) -> int:
        return self._plan.width

    def __call__(self, values: FloatArray) -> FloatArray:
        x = self._plan.inputs_of(values, self.scale)
        return self.means(x) if self.means else x

    @cached_property
    def _plan(self) -> EncodingPlan:
        return EncodingPlan(self.codes)


def high_cardinality_columns(columns: Sequence[Column], rows: int) -> list[int]:
    """Those with the most categories, as far as a flag for each would pass the limits on a table's size."""
    widths = {number: len(column.levels or ()) or 1 for number, column in enumerate(columns) if not column.is_indicator}
    room, high_cardinality = min(sheet.MAX_COLUMNS, sheet.MAX_CELLS // rows), []
    excess = sum(widths.values()) - room
    for number in sorted(widths, key=lambda one: -widths[one]):
        if excess > 0 and widths[number] > 2:
            high_cardinality.append(number)
            excess -= widths[number] - 1
    return sorted(high_cardinality)


def _last_inputs(codes: Sequence[ColumnEncoder], columns: Sequence[int]) -> tuple[int, ...]:
    ends = np.cumsum([code.width for code in codes])
    return tuple(int(ends[number]) - 1 for number in columns)


def _standardised(column: FloatArray, one_hot: bool = False, standardise: bool = True) -> ScaledColumn:
    known = column[~np.isnan(column)]
    levels = np.unique(known) if one_hot and len(known) else None
    magnitude = 1.0 if one_hot else magnitude_of(known)
    fill = float(np.median(known / magnitude)) * magnitude if len(known) else 0.0
    if not standardise:
        return ScaledColumn(levels, fill, 1.0, np.zeros(1), np.ones(1))
    inputs = expand(column, levels, fill) / magnitude
    # A constant input becomes 0 on every row: training says nothing about its other values.
    is_constant = np.ptp(inputs, axis=0) == 0 if levels is not None else not varies(known)
    deviation = np.where(is_constant, np.inf, inputs.std(axis=0))
    return ScaledColumn(levels, fill, magnitude, inputs.mean(axis=0), deviation)


def _centred(column: FloatArray) -> ScaledColumn:
    """On the median of the distinct values, in units of their median distance from it."""
    return _centred_on(np.sort(column[~np.isnan(column)]))


def _centred_on(ordered: FloatArray) -> ScaledColumn:
    if not varies(ordered):
        return ScaledColumn(None, 0.0, 1.0, np.zeros(1), np.full(1, np.inf))
    magnitude = magnitude_of(ordered[[0, -1]])
    distinct = _distinct(ordered := ordered / magnitude)
    centre = _median(distinct)
    spread = _median(np.sort(np.abs(distinct - centre)))
    return ScaledColumn(None, float(_median(ordered)[0]) * magnitude, magnitude, centre, spread)


def _distinct(ordered: FloatArray) -> FloatArray:
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def _median(ordered: FloatArray) -> FloatArray:
    return np.array([(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2])


def _finest(column: FloatArray) -> ColumnEncoder:
    """Values over many decades would merge in float32 once centred. Their orders of magnitude do not."""
    ordered = np.sort(column[~np.isnan(column)])
    plain, distinct = _centred_on(ordered), _distinct(ordered)

    def kept(code: ColumnEncoder) -> int:
        return len(_distinct(code.apply(distinct)[:, 0].astype(np.float32)))

    if kept(plain) >= (1 - MOST_MERGED) * len(distinct):
        return plain
    by_magnitude = _derived("order of magnitude", column, _centred)
    return by_magnitude if kept(by_magnitude) > kept(plain) else plain


def _derived(quantity: str, cells: FloatArray, fit: Callable[[FloatArray], ColumnEncoder]) -> Derived:
    return Derived(quantity, fit(QUANTITIES[quantity](cells)))


def _missing_flag(cells: FloatArray) -> list[ColumnEncoder]:
    return [_derived("is missing", cells, _centred)] if np.isnan(cells).any() else []


def _calendar(
    column: Column, cells: FloatArray, fit: Callable[[FloatArray], ColumnEncoder], longest: float = np.inf
) -> list[ColumnEncoder]:
    """The cycles, up to a period of `longest`, that the training rows move in. The trend is the column itself."""
    periods = _CYCLES.get(column.kind, {})
    cycles = [one for one, period in periods.items() if period <= longest and varies(QUANTITIES[one](cells))]
    codes: list[ColumnEncoder] = [_derived(one, cells, fit) for one in cycles]
    if column.time == "date":
        codes.append(_derived("weekday", cells, partial(_standardised, one_hot=True)))
    return codes


def _seen_whole(cells: FloatArray) -> float:
    """The longest cycle that they nearly go round. A longer one would stand in for the trend, and then turn back."""
    known = cells[~np.isnan(cells)]
    return (float(known.max()) - float(known.min())) / NEARLY_ROUND if len(known) else 0.0


def _flags(column: Column, cells: FloatArray, least_share: float) -> Lookup:
    """One for each category that training has that often. A missing cell is one.

    A category that training lacks is no blank: it gets the mean flags of those that training has.
    """
    counts = _category_counts(column, cells)
    order = _by_spelling(column)
    flagged = order[counts[order] > least_share * len(cells)]
    flags = np.arange(len(counts))[:, None] == flagged
    if least_share:  # so many categories that the mean flags are next to none, and the table is large
        return Lookup(np.insert(flags, -1, False, axis=0))
    average = counts[:-1] @ flags[:-1] / max(counts[:-1].sum(), 1)
    inputs = np.insert(np.where(counts[:, None] > 0, flags, average), -1, average, axis=0)
    return Lookup(inputs.astype(np.float32))


def _numbering_with_unseen(column: Column, cells: FloatArray) -> Lookup:
    """As `_numbering`, but an unseen category has its own number, and so the mean of all the rows."""
    numbers, is_seen = _numbering(column, cells).inputs[:, 0], _category_counts(column, cells) > 0
    return Lookup(np.insert(np.where(is_seen, numbers, UNSEEN), -1, UNSEEN)[:, None])


def _numbering(column: Column, cells: FloatArray) -> Lookup:
    """The training rows' categories from 1, and 0 for a missing or unseen one."""
    is_seen = np.append(_category_counts(column, cells)[:-1] > 0, False)
    order, numbers = _by_spelling(column), np.zeros(len(is_seen), np.int32)
    numbers[order] = np.cumsum(is_seen[order]) * is_seen[order]
    return Lookup(numbers[:, None])


def _by_spelling(column: Column) -> IntArray:
    """The categories in an order that the order of the rows cannot change, and then the missing cell."""
    levels = column.levels or ()
    return np.array([*sorted(range(len(levels)), key=levels.__getitem__), len(levels)])


def _category_counts(column: Column, cells: FloatArray) -> IntArray:
    """Missing cells come last."""
    categories = len(column.levels or ())
    known = np.nan_to_num(cells[cells != categories], nan=categories)  # without the unseen ones
    return np.bincount(known.astype(np.int64), minlength=categories + 1)


def _seen(column: Column, cells: FloatArray) -> FloatArray:
    """With a missing cell for each unseen category, so that training gives those no flag."""
    return cells if column.levels is None else np.where(cells < len(column.levels), cells, np.nan)


def _truth(levels: Sequence[str], cells: FloatArray) -> Lookup:
    """A file's True and False get the inputs of a frame's, which are numbers."""
    as_numbers = np.array([*(level.casefold() == "true" for level in levels), np.nan])
    seen = Lookup(as_numbers[:, None]).apply(cells)[:, 0]
    return Lookup(SideBySide((_centred(seen), *_missing_flag(seen))).apply(as_numbers))
