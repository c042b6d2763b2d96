"""What a column's name says of it."""

import re

from mlpbench.data.columns.schema import Column


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PEOPLE = _words(
    "account athlete author client customer donor driver employee household individual member participant patient "
    "person player respondent seller speaker student subject teacher user writer"
)
_THINGS = _words(
    "animal branch company device engine farm firm hospital machine merchant restaurant school sensor shop site "
    "station store supplier vehicle vendor"
)
_ENTITIES = _PEOPLE | _THINGS
_MORE_PEOPLE = _words(
    "agent applicant borrower buyer candidate clerk contact doctor guest manager nurse operator owner passenger "
    "physician pupil rep salesperson staff tenant worker"
)
_PERSONAL = _words(
    "email mail login username userid surname forename firstname lastname fullname nickname phone telephone "
    "mobile ssn passport iban"
)
_KEYS = _words("id uid uuid no nr num number name code key")
_DATES = _words("date datetime timestamp year yr")
_BIRTHS = _words("birth birthdate birthday birthyear born dateofbirth dob yob")
_TIMES = _DATES | _words(
    "cycle day days dow epoch hour hours hr minute minutes mnth month months period quarter round season second "
    "seconds step t tick time visit wave week weekday weeks"
)
_ORDINARY = _TIMES | _words(
    "age amount category class color colour count education gender grade kind level marital method price race rank "
    "rating score sex size status type"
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


def names_people(name: str) -> bool:
    """As `patient`, `customer_id`, `email` and `last_name` do, and `customer_type` and `shop_name` do not."""
    *others, last = words_of(name) or [""]
    if last in _KEYS | {"address"} and others:
        if last == "name" and others[-1] in ("first", "last", "full", "given", "family", "middle"):
            return True
        last = others[-1]
    elif last in ("id", "uid", "pid", "name"):
        return True
    return not (_PEOPLE | _MORE_PEOPLE | _PERSONAL).isdisjoint((last, last.removesuffix("id")))


def names_something_ordinary(name: str) -> bool:
    """A time, a measurement, or a category of which new rows bring no new ones."""
    return not _ORDINARY.isdisjoint(words_of(name))


def names_a_time(name: str) -> bool:
    return not _TIMES.isdisjoint(words_of(name))


def counts_time(column: Column) -> bool:
    """Whether later rows may be expected to lie beyond its range."""
    return column.kind == "date" or (column.kind == "number" and names_a_time(column.name))


def names_a_day(name: str) -> bool:
    """Not `sales_to_date`, which is a quantity."""
    words = words_of(name)
    return not {"date", "datetime"}.isdisjoint(words) and "to" not in words


def names_a_date(name: str) -> bool:
    """As `year` and `yearID` do. Not `years` or `per_year`, which are quantities."""
    words = [word.removesuffix("id") for word in words_of(name) if word not in _KEYS]
    return bool(words) and words[-1] in _DATES and {"per", "to"}.isdisjoint(words)


def names_a_birth(name: str) -> bool:
    return not _BIRTHS.isdisjoint(words_of(name))


def names_an_earlier_value(name: str) -> bool:
    return not _EARLIER.isdisjoint(words_of(name))
