"""Columns that would mislead a learner. Those that name the rows or talk about them are left out."""

import re
from collections.abc import Iterator

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.wording import column_label, counted
from mlpbench.data.columns.schema import Column
from mlpbench.data.dependence.names import names_something_ordinary
from mlpbench.data.dependence.splitting import Splitting
from mlpbench.data.table import Table
from mlpbench.data.warnings.labels import plain_spelling
from mlpbench.data.warnings.leaks import leak_warnings

FEWEST_TO_TELL = 20  # in fewer, every category may well be new
IDENTIFIER_SHARE = 0.9  # of distinct values among the cells
PROSE_SHARE, PROSE_WORDS = 0.5, 4

_AMOUNT = re.compile(r"[-<>~]?[\d.,]+ ?[^\W\d][^\W\d/°]{0,5}(/\w+)?|[A-Z]{3} [\d.,]+")
_SAYS_ID = re.compile(r"(?i:(^|[\W_])(id|uid|row_?(id|names?|num(ber)?))($|[\W_]))|[a-z]I[dD]$")
HINTS_AT_ID = re.compile(
    rf"{_SAYS_ID.pattern}|(?i:(^|[\W_])(idx|index|row|no|nr|n°|key|obs|serial|unnamed)($|[\W_])"
    r"|^(#|\.\.\.1|_c0|_n_|level_0|s/?n|case|record)$)"
)

MIN_ROWS = 10  # fewer can look like anything
MANY_LEVELS = 50
WIDEST_GAPS = 10  # on average, between the numbers of rows that were kept
MUCH_UNSEEN = 0.2  # of the test rows

# How far a value must lie from its column's other values, in multiples of their spread. 999 and its like need less.
FAR, FAR_FOR_NINES = 200, 8


def why_left_out(column: Column, values: FloatArray) -> str | None:
    """`identifier` or `free text`, which a learner could only memorise; or None."""
    if column.time or (column.levels is None and not HINTS_AT_ID.search(column.name)):
        return None  # distinct whole numbers may as well be years or prices, so their name must agree
    known = values[~np.isnan(values)]
    if len(known) < FEWEST_TO_TELL:
        return None
    distinct = np.unique(known)
    if column.levels is None:
        is_numbering = len(distinct) == len(known) and (known == known.round()).all()
        has_no_gaps = np.ptp(known) == len(known) - 1
        return "identifier" if is_numbering and (has_no_gaps or _SAYS_ID.search(column.name)) else None
    words = np.mean([len(column.levels[int(place)].split()) for place in distinct[:1000]])
    if len(distinct) > PROSE_SHARE * len(known) and words >= PROSE_WORDS:
        return "free text"
    return "identifier" if len(distinct) >= IDENTIFIER_SHARE * len(known) else None


def hold_amounts(levels: tuple[str, ...]) -> bool:
    """Such as 12 kg or EUR 3.50, and unlike codes."""
    return 2 * sum(bool(_AMOUNT.fullmatch(level)) for level in levels) > len(levels)


def left_out_warning(column: Column, why: str) -> str:
    what = "free text" if why == "free text" else "a row identifier"
    example = f", such as {column.levels[0][:30]!r}" if column.levels else ""
    if column.levels and hold_amounts(column.levels):
        what = "amounts that should be plain numbers"
    return f"Column {column_label(column.name)} looks like {what}{example}, so it is left out; --keep uses it."


def column_warnings(table: Table, splitting: Splitting) -> Iterator[str]:
    """A column that splits go by is no identifier, however it counts."""
    explained = {splitting.time_column, splitting.entity and splitting.entity.column}
    identifiers = set()
    for column, all_values in table.by_column:
        values = all_values[table.training_rows]
        values = values[~np.isnan(values)]
        if column.is_indicator and not all(other.is_indicator for other in table.columns):
            yield (
                f"Column {column_label(column.name)} has one number and blanks. auto_committee learns from the "
                "blanks; for the other methods, pass it to --text."
            )
        if column.is_indicator or column.time or len(values) < MIN_ROWS:
            continue
        yield from _spelling_warnings(column)
        distinct = len(np.unique(values)) if column.levels or (values == values.round()).all() else 0
        if column.name not in explained and _is_identifier(column, values, distinct):
            identifiers.add(column.name)
            yield f"Column {column_label(column.name)} looks like a row identifier; leave it out with --ignore."
        elif column.levels and distinct > min(MANY_LEVELS, len(values) // 2) and hold_amounts(column.levels):
            yield (
                f"Column {column_label(column.name)} is read as text with {distinct:,} categories, such as "
                f"{column.levels[0][:20]!r}; if those are amounts, write them as plain numbers."
            )
    yield from leak_warnings(table, splitting.entity, identifiers)
    yield from _outlier_warnings(table)
    yield from _unseen_warnings(table)


def _spelling_warnings(column: Column) -> Iterator[str]:
    spellings: dict[str, str] = {}
    for level in column.levels or ():
        if (first := spellings.setdefault(plain_spelling(level), level)) != level:
            yield f"Column {column_label(column.name)} has both {first!r} and {level!r}, which count as two categories."
            return


def _is_identifier(column: Column, values: FloatArray, distinct: int) -> bool:
    """Text that never repeats; or numbers that count up or down, with gaps, shuffled, or twice in a joined table.

    `distinct` is 0 if there are fractions.
    """
    if column.levels:
        return distinct == len(values)
    if not distinct or names_something_ordinary(column.name):
        return False
    steps, span, says_so = np.diff(values), np.ptp(values), bool(HINTS_AT_ID.search(column.name))
    mostly_distinct = 2 * distinct >= len(values)
    counts_by_one = max((steps == 1).mean(), (steps == -1).mean()) >= 0.9
    if (counts_by_one and (mostly_distinct or says_so)) or (says_so and mostly_distinct and len(values) > 2 * MIN_ROWS):
        return True
    # A measurement that the table is sorted by has wide and uneven steps.
    is_ordered = ((steps > 0).all() or (steps < 0).all()) and (span < WIDEST_GAPS * len(values) or not np.ptp(steps))
    # Measurements drawn from so few whole numbers would repeat.
    is_dense = span == len(values) - 1 or span < len(values) ** 2 / 16
    return distinct == len(values) and bool(is_ordered or is_dense or says_so)


def _outlier_warnings(table: Table) -> Iterator[str]:
    """One for each value. Beside it, scaling leaves all of a column's other values nearly the same."""
    columns_of: dict[float, list[str]] = {}
    for column, values in zip(table.columns, table.values.T, strict=True):
        for value in () if column.kind != "number" else _far_ends(values):
            columns_of.setdefault(value, []).append(column.name)
    if table.y is not None:
        for value in _far_ends(table.y):
            yield (
                f"The target's value {value:.15g} lies far from all its others, and will rule the errors; if it marks "
                f"a missing one, pass --missing {value:.15g} --drop-unlabelled."
            )
    for value, names in list(columns_of.items())[:5]:
        shown = f"{value:.15g}"
        places = ", ".join(map(column_label, names[:8])) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
        yield (
            f"The value {shown} lies far from all the others in {'columns' if len(names) > 1 else 'column'} {places}, "
            f"which can ruin the scaling; if it marks a missing cell, pass --missing {shown}."
        )


def _far_ends(values: FloatArray) -> list[float]:
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 4:
        return []
    trimmed = max(1, len(distinct) // 10)
    low, high = float(distinct[trimmed]), float(distinct[-1 - trimmed])
    ends = []
    for end, distance in ((float(distinct[0]), low - distinct[0]), (float(distinct[-1]), distinct[-1] - high)):
        is_nines = re.fullmatch(r"-?9{2,}(\.9+)?", f"{end:.15g}")
        if distance / (FAR_FOR_NINES if is_nines else FAR) > high - low:
            ends.append(end)
    return ends


def _unseen_warnings(table: Table) -> Iterator[str]:
    if table.is_test is None:
        return
    for column, values in zip(table.columns, table.values.T, strict=True):
        if column.levels is not None:
            tested = values[table.is_test]
            unseen = tested[~np.isnan(tested) & ~np.isin(tested, values[~table.is_test])]
            if len(unseen) >= MUCH_UNSEEN * len(tested):
                yield (
                    f"In column {column_label(column.name)}, {len(unseen):,} of {counted(len(tested), 'test row')} "
                    f"hold categories that training lacks, such as {column.levels[int(unseen[0])][:20]!r}. They tell "
                    "the model nothing; spell both files alike, or use --ignore."
                )
