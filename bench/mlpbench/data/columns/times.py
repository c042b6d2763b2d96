"""Dates, times of day and durations as people write them, in seconds. Each function gives None for other text."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from mlpbench.data.columns.schema import DateOrder, TimeKind

MINUTE, HOUR, DAY = 60, 3600, 86_400
ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")

USUAL_FIRST_YEAR = 1969  # of the hundred that two digits can name

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[ap])?(?(half)\.?m\.?)"
    r" ?(?:z|utc|gmt|[a-z]{1,2}[sd]t|[cew]et)?(?:(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?$",
    re.IGNORECASE | re.ASCII,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
# A short year needs slashes, or points and two digits in every part: 1.2.10 is a version, and 23-02-05 anything.
_IN_DIGITS = re.compile(r"\d\d?([-./])\d\d?\1\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d")
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
COMPACT_MONTH = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])")
SERIAL_DATE = re.compile(r"[3-5]\d{4}(\.\d+)?")  # a spreadsheet's days, from 1982 to 2064
SERIAL_OF_1970 = 25_569
_QUARTER = re.compile(r"(?P<year>\d{4})[- /]?q(?P<number>[1-4])|q(?P<first>[1-4])[- /](?P<last>\d{4})")
_SHORT_MONTH = re.compile(r"[a-z]{3}-\d\d")  # Excel's month and year; it writes a day as 19-Jan
_FOUR_DIGITS = re.compile(r"(?<![\d.,+:])\d{4}|[.,]\d{4}(?: |$)")
_MONTH_AND_YEAR = re.compile(r"\d\d?/(19|20)\d\d")
_YEAR_AFTER_CLOCK = re.compile(r"( \d\d:\d\d:\d\d(?: \S+)?)( \d{4})$")  # as C's ctime writes it
_YEAR_FIRST = re.compile(r"\d{4}([-./])\d\d?\1\d\d?|\d{4}[-/]\d\d")
_MONTH_NAME = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:t?ember|uary|ruary|ch|il|e|y|ust|t|ober)?"
)
_WITH_MONTH_NAME = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y")

_STOPWATCH = re.compile(r"(?:(-?\d+) days?,? \+?)?(-?)(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)", re.ASCII)
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)")
_AMOUNTS = re.compile(rf"-?p?(?:t?{_AMOUNT.pattern},? ?)+")  # p and t are ISO 8601's


def seconds(
    text: str, kind: TimeKind, order: DateOrder, first_year: int = USUAL_FIRST_YEAR, is_local: bool = False
) -> float | None:
    if kind == "date":
        return date_seconds(text, order, first_year, is_local)
    return time_seconds(text, is_local) if kind == "time" else duration_seconds(text)


def offset_of(text: str) -> float | None:
    """From UTC, if the text gives one."""
    if ":" not in text or not (text[-1] in "zZcCtT" or "+" in text[-6:] or "-" in text[-6:]):
        return None
    clock = _CLOCK.search(text)
    if clock and clock["sign"]:
        return _offset(clock)
    return 0.0 if clock and text.lower().endswith(("z", "utc", "gmt")) else None


def has_short_year(date: str) -> bool:
    return not _FOUR_DIGITS.search(date)


def hangs_on_order(text: str) -> bool:
    """Whether it starts as a date in digits with the year last."""
    return bool(_IN_DIGITS.match(text))


def date_seconds(
    text: str, order: DateOrder, first_year: int = USUAL_FIRST_YEAR, is_local: bool = False
) -> float | None:
    """Since 1970. Where the text gives an offset, that is on the local clock or else in UTC."""
    if text[4:5] == text[7:8] == "-" or text[8:9] == "T" or COMPACT_DATE.fullmatch(text):
        with suppress(ValueError):  # the quick way, for dates as programs write them
            moment = datetime.fromisoformat(text)
            return (moment.replace(tzinfo=UTC if is_local else moment.tzinfo or UTC) - _EPOCH).total_seconds()
    text = _YEAR_AFTER_CLOCK.sub(r"\2\1", text)
    clock = _CLOCK.search(text) if len(text) < 60 else None
    day = _day_seconds(text[: clock.start() if clock else 60].rstrip(" T,").lower(), order, first_year)
    within_day = _clock_seconds(clock, is_local) if clock else 0.0
    return None if day is None or within_day is None else day + within_day


def time_seconds(text: str, is_local: bool = False) -> float | None:
    """Since midnight."""
    clock = _CLOCK.match(text)
    is_range = clock and clock["sign"] and not clock["second"]  # as 08:00-18:00, which names no zone
    return _clock_seconds(clock, is_local) if clock and not is_range else None


def duration_seconds(text: str) -> float | None:
    """1:02:03, 62:03, 2 days 01:02:03, 1h 2min or PT1H2M."""
    if match := _STOPWATCH.fullmatch(text):
        days, sign, hours, minutes, rest = match.groups()
        clock = int(hours or 0) * HOUR + int(minutes) * MINUTE + float(rest)
        return int(days or 0) * DAY + (-clock if sign else clock)
    text = text.lower()
    has_months = text.lstrip("-").startswith("p") and "m" in text.partition("t")[0]
    if has_months or not _AMOUNTS.fullmatch(text):
        return None
    total = sum(float(amount) * _UNITS[unit[0]] for amount, unit in _AMOUNT.findall(text))
    return -total if text.startswith("-") else total


def is_season(text: str) -> bool:
    """2008-09 after 2007-08 is no September."""
    years = re.fullmatch(r"(\d{4})[-/](\d\d)", text)
    return bool(years and (int(years[1]) + 1) % 100 == int(years[2]))


def could_be_no_duration(text: str) -> bool:
    """5m may be metres, 20s an age and 2D a class of film."""
    return bool(re.fullmatch(r"[\d.]+ ?[a-zA-Z]", text))


def _offset(clock: re.Match[str]) -> float:
    size = int(clock["zone_hours"] or 0) * HOUR + int(clock["zone_minutes"] or 0) * MINUTE
    return float(-size if clock["sign"] == "-" else size)


def _clock_seconds(clock: re.Match[str], is_local: bool) -> float | None:
    hour = int(clock["hour"])
    if hour > (12 if clock["half"] else 23):
        return None
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] in "pP" else 0)
    local = hour * HOUR + int(clock["minute"]) * MINUTE + float((clock["second"] or "0").replace(",", "."))
    return local if is_local else local - _offset(clock)


@lru_cache(maxsize=1 << 16)  # many moments share a day, and strptime is slow
def _day_seconds(text: str, order: DateOrder, first_year: int) -> float | None:
    forms: tuple[str, ...] = ()
    if quarter := _QUARTER.fullmatch(text):
        text = f"{quarter['year'] or quarter['last']} {3 * int(quarter['first'] or quarter['number']) - 2}"
        forms = ("%Y %m",)
    elif COMPACT_MONTH.fullmatch(text):
        text, forms = f"{text[:4]} {text[4:]}", ("%Y %m",)
    elif _SHORT_MONTH.fullmatch(text):
        forms = ("%b %y",)
    elif _YEAR_FIRST.fullmatch(text):
        forms = ("%Y %m %d", "%Y %m")
    elif _IN_DIGITS.fullmatch(text):
        forms = ("%d %m %Y", "%d %m %y") if order == "day-first" else ("%m %d %Y", "%m %d %y")
    elif _MONTH_AND_YEAR.fullmatch(text):
        forms = ("%m %Y",)
    elif _MONTH_NAME.search(text):
        text, forms = _MONTH_NAME.sub(r" \1 ", _ORDINAL.sub("", _WEEKDAY.sub("", text))), _WITH_MONTH_NAME
    parts = re.split(r"[-./, ]+", text.strip())
    for form in forms:
        if len(form.split()) == len(parts):
            with suppress(ValueError):
                day = datetime.strptime(" ".join(parts), form).replace(tzinfo=UTC)
                year = first_year + (day.year - first_year) % 100 if "%y" in form else day.year
                return (day.replace(year=year) - _EPOCH).total_seconds()
    return None
