"""What a column's name says of it."""

import re

from mlpbench.data.columns.schema import Column

_ENTITIES = frozenset(
    [
        "account",
        "animal",
        "athlete",
        "author",
        "branch",
        "client",
        "company",
        "customer",
        "device",
        "donor",
        "driver",
        "employee",
        "engine",
        "farm",
        "firm",
        "hospital",
        "household",
        "individual",
        "machine",
        "member",
        "merchant",
        "participant",
        "patient",
        "person",
        "player",
        "respondent",
        "restaurant",
        "school",
        "seller",
        "sensor",
        "shop",
        "site",
        "speaker",
        "station",
        "store",
        "student",
        "subject",
        "supplier",
        "teacher",
        "user",
        "vehicle",
        "vendor",
        "writer",
    ]
)
_KEYS = frozenset(("id", "uid", "uuid", "no", "nr", "num", "number", "name", "code", "key"))
_DATES = frozenset(("date", "datetime", "timestamp", "year", "yr"))
_TIMES = _DATES | frozenset(
    [
        "cycle",
        "day",
        "days",
        "dow",
        "epoch",
        "hour",
        "hours",
        "hr",
        "minute",
        "minutes",
        "mnth",
        "month",
        "months",
        "period",
        "quarter",
        "round",
        "season",
        "second",
        "seconds",
        "step",
        "t",
        "tick",
        "time",
        "visit",
        "wave",
        "week",
        "weekday",
        "weeks",
    ]
)
_ORDINARY = _TIMES | frozenset(
    [
        "age",
        "amount",
        "category",
        "class",
        "color",
        "colour",
        "count",
        "education",
        "gender",
        "grade",
        "kind",
        "level",
        "marital",
        "method",
        "price",
        "race",
        "rank",
        "rating",
        "score",
        "sex",
        "size",
        "status",
        "type",
    ]
)
_EARLIER = frozenset(("baseline", "lag", "lagged", "last", "prev", "previous", "prior", "yesterday"))


def words_of(name: str) -> list[str]:
    """Those of patientID, patient_id and Patient id are the same."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def names_an_entity(name: str) -> bool:
    """As `shop`, `patient_no` and `batch_id` do, and `shop_size` and `colour_id` do not."""
    words = words_of(name)
    if not words:
        return False
    if len(words) == 1:
        return words[0] in {"id", "uid", "pid", *_ENTITIES, *(f"{entity}id" for entity in _ENTITIES)}
    if words[-1] in ("id", "uid", "uuid"):
        return words[-2] not in _ORDINARY
    return words[-1] in _KEYS and words[-2] in _ENTITIES


def names_something_ordinary(name: str) -> bool:
    """A time, a measurement, or a category of which new rows bring no new ones."""
    return not _ORDINARY.isdisjoint(words_of(name))


def names_a_time(name: str) -> bool:
    return not _TIMES.isdisjoint(words_of(name))


def counts_time(column: Column) -> bool:
    """Whether later rows may be expected to lie beyond its range."""
    return column.kind == "date" or (column.kind == "number" and names_a_time(column.name))


def names_a_day(name: str) -> bool:
    """Not `sales_to_date`, which is an amount."""
    words = words_of(name)
    return not {"date", "datetime"}.isdisjoint(words) and "to" not in words


def names_a_date(name: str) -> bool:
    """Not `years` or `per_year`, which are amounts."""
    words = words_of(name)
    return bool(words) and words[-1] in _DATES and {"per", "to"}.isdisjoint(words)


def names_an_earlier_value(name: str) -> bool:
    return not _EARLIER.isdisjoint(words_of(name))
