"""What a column is, judged from its training cells: numbers, dates, times, durations or categories."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlpbench.core.arrays import BoolArray
from mlpbench.core.wording import column_label, some
from mlpbench.data.columns import numbers, times
from mlpbench.data.columns.cells import Cells
from mlpbench.data.columns.schema import Column, TimeKind
from mlpbench.data.columns.values import WHICH_ORDER, seconds_of, with_calendar
from mlpbench.data.dependence.names import names_a_day, names_a_time
from mlpbench.data.formats.sheet import FRAME, Sheet

# A column of numbers or times may hold this share of other text, or a few words however often.
STRAY_SHARE, FEW_WORDS = 0.1, 3
MANY_VALUES = 10
PROBED_SPELLINGS = 30

FEWEST_COMPACT_DATES = 4
LONGEST_CODE, RARE_SPELLING = 3, 0.2  # in letters; in rows, as a share of the commonest spelling's


def recognise(cells: Cells, sheet: Sheet, is_declared_number: bool = False, is_target: bool = False) -> Column:
    """Raises a question where a file's column could be either. A frame has no options to answer one with."""
    if not is_target and is_compact_date(cells):
        return Column(cells.name, time="date")
    column = None
    if not cells.is_declared_text:
        column = _as_numbers(cells, may_ask=sheet.format != FRAME, is_declared=is_declared_number)
    return column or _as_times(cells) or as_categories(cells)


def as_categories(cells: Cells) -> Column:
    spellings, codes = cells.distinct
    rows_of = dict(zip(spellings, np.bincount(codes).tolist(), strict=True))
    alike: dict[str, list[str]] = {}
    for one in spellings:
        if not cells.is_missing(one):
            alike.setdefault(
                one if cells.is_declared_text else unicodedata.normalize("NFKC", one).casefold(), []
            ).append(one)
    kept = {one: name for variants in alike.values() for one, name in _meant(variants, rows_of).items()}
    return Column(cells.name, tuple(dict.fromkeys(kept[one] for one in spellings if one in kept)))


def _meant(variants: list[str], rows_of: dict[str, int]) -> dict[str, str]:
    """The category of each. Graz and GRAZ are one; the codes a and A are two, if both are common."""
    if len(variants) == 1:
        return {variants[0]: variants[0]}
    commonest, second, *_ = sorted(variants, key=lambda one: (-rows_of[one], one))
    are_styles = all(one in (one.lower(), one.upper(), one.title(), one.capitalize()) for one in variants)
    is_word = are_styles and sum(map(str.isalpha, commonest)) > LONGEST_CODE
    are_one = is_word or rows_of[second] <= RARE_SPELLING * rows_of[commonest]
    return {one: commonest if are_one else one for one in variants}


def is_compact_date(cells: Cells) -> bool:
    """Numbers such as 20240116, or under a fitting name 202401 or a spreadsheet's 45307. A few could be by chance."""
    if cells.is_declared_text:
        return False
    largest = f"{np.fmax.reduce(cells.as_numbers.by_mark['.']):.0f}"
    form = times.COMPACT_MONTH if len(largest) == 6 and names_a_time(cells.name) else times.COMPACT_DATE
    form = times.SERIAL_DATE if len(largest) == 5 and names_a_day(cells.name) else form
    if not form.fullmatch(largest):
        return False
    known = [one for one in cells.distinct.spellings if not cells.is_missing(one, numbers.MISSING_NUMBER)]
    return (
        len(known) >= FEWEST_COMPACT_DATES
        and all(map(form.fullmatch, known))
        and not seconds_of(cells, "date")[1].any()
    )


def shown_mark(columns: Sequence[Column]) -> str | None:
    """The decimal mark that the table's columns show, if they show just one."""
    shown = {column.decimal for column in columns} - {None}
    return shown.pop() if len(shown) == 1 else None


def settled(column: Column, cells: Cells, columns: Sequence[Column], sheet: Sheet) -> Column:
    """A column such as 1,234 or 01/02/2024 is read as the table's other `columns` show. Failing that, it asks."""
    if column.time == "date" and not column.date_order:
        orders = {other.date_order for other in columns} - {None}
        column = replace(column, date_order=orders.pop() if len(orders) == 1 else None)
    if column.time in ("date", "time"):
        return with_calendar(column, cells)
    if column.kind != "number" or column.decimal:
        return column
    mark, is_ambiguous = shown_mark(columns), cells.as_numbers.is_ambiguous
    # Semicolons come from countries that write thousands with a point.
    if not mark and is_ambiguous.any() and (sheet.delimiter == ";" or "," in cells.raw[np.argmax(is_ambiguous)]):
        raise cells.refuse(is_ambiguous, "could hold a decimal mark or thousands; pass --decimal . or --decimal ,")
    return replace(column, decimal=mark or ".")


def thousands_warning(cells: Cells) -> str:
    """For points that were taken as decimal marks, though nothing in the file shows that they are."""
    example = str(cells.raw[np.argmax(cells.as_numbers.is_ambiguous)])
    return (
        f"In column {column_label(cells.name)}, the point of {example!r} is read as a decimal point. "
        "If it marks thousands, pass --decimal , (and if not, --decimal .)."
    )


def _as_numbers(cells: Cells, may_ask: bool, is_declared: bool) -> Column | None:
    found = cells.as_numbers
    is_number = ~np.isnan(found.by_mark["."]) | ~np.isnan(found.by_mark[","])
    if found.is_word.any():
        words, values = cells.spellings_in(found.is_word), cells.spellings_in(is_number)
        is_text = len(words) > len(values) and found.is_word.sum() > is_number.sum()
        are_codes = len(words) > MANY_VALUES and all(map(str.isdecimal, values)) and all(map(_is_code, words))
        could_be_negative = all(word.endswith("-") and numbers.is_number(word[:-1]) for word in words)  # as in ledgers
        if (is_text or are_codes) and not (is_declared or could_be_negative):
            return None
        if may_ask:
            raise cells.refuse(found.is_word, _stands_among_numbers(words))
        if not _are_strays(cells, found.is_word, is_number):
            return None
    elif cells.is_text and not is_number.any():
        return None
    given = cells.options.decimal
    if not found.marks and not given:
        rarer = min(map(found.unreadable, found.by_mark), key=np.count_nonzero)
        raise cells.refuse(rarer, "has another decimal mark than its column; write them all one way")
    mark = given or (found.marks[0] if len(found.marks) == 1 else None)
    return Column(
        cells.name, decimal=mark, has_strays=bool(found.is_word.any()), is_percent=bool(found.is_percent.any())
    )


def _is_code(word: str) -> bool:
    """As the invoice C536379 or the ticket PC 17599. In 12kg or <5, the number is an amount."""
    return word[0].isalpha() or (len(word) > 5 and word.replace("-", "").isalnum())


def _stands_among_numbers(words: list[str]) -> str:
    others = f", like {some(words[1:])}" if words[1:] else ""
    return (
        f"stands among numbers{others}; leave the column out with --ignore, or read it as categories with --text; "
        "or correct the cell, name it with --missing, or skip title lines with --skip-rows"
    )


def _are_strays(cells: Cells, is_other: BoolArray, is_value: BoolArray) -> bool:
    if not is_other.any():
        return bool(is_value.any())
    are_few = is_other.sum() <= STRAY_SHARE * is_value.sum() or len(cells.spellings_in(is_other)) <= FEW_WORDS
    return bool(are_few) and len(cells.spellings_in(is_value)) > MANY_VALUES


def _as_times(cells: Cells) -> Column | None:
    known = [one for one in cells.distinct.spellings if not cells.is_missing(one, numbers.MISSING_NUMBER)]
    probe = known[:PROBED_SPELLINGS]
    kinds: list[TimeKind] = ["time"] if all(map(times.is_season, known)) else ["date", "time"]
    durations = [one for one in probe if times.duration_seconds(one) is not None]
    are_few_terms = len(known) <= MANY_VALUES and not any(":" in one for one in durations)  # 30 days, or 60 days
    if not (are_few_terms or all(map(times.could_be_no_duration, durations))):
        kinds.append("duration")
    found = []
    for kind in kinds:
        hits = sum(any(times.seconds(one, kind, order) is not None for order in times.ORDERS) for one in probe)
        if hits and 2 * hits >= len(probe) and (reading := _as_kind(cells, kind)):
            found.append(reading)
    return min(found, key=lambda reading: reading[1])[0] if found else None


def _as_kind(cells: Cells, kind: TimeKind) -> tuple[Column, int] | None:
    """The column, and in how many rows it holds other text."""
    values, is_other = seconds_of(cells, kind)
    is_value, order = ~np.isnan(values), None
    if kind == "date" and any(map(times.hangs_on_order, cells.distinct.spellings)):
        _, no_month_first = seconds_of(cells, kind, "month-first")
        shows = {"day-first": no_month_first & ~is_other, "month-first": is_other & ~no_month_first}
        shown = [one for one in times.ORDERS if shows[one].any()]
        is_value, is_other = is_value | shows["month-first"], is_other & no_month_first
        if not _are_strays(cells, is_other, is_value):
            return None
        order = cells.options.date_order or (shown[0] if len(shown) == 1 else None)
        if len(shown) > 1 and not order:
            rarer = min(shows.values(), key=np.count_nonzero)
            raise cells.refuse(rarer, f"has day and month in another order than its column, which {WHICH_ORDER}")
        if shown and order not in shown:
            raise cells.refuse(shows[shown[0]], f"can only be {shown[0]}, as its whole column; drop --{order}")
        is_other = is_other | (shows["month-first" if order == "day-first" else "day-first"] & bool(order))
    elif not _are_strays(cells, is_other, is_value):
        return None
    return Column(cells.name, time=kind, date_order=order, has_strays=bool(is_other.any())), int(is_other.sum())
