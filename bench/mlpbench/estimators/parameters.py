"""The classifiers' parameters, checked and in the form that methods take."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from mlpbench.errors import InputError
from mlpbench.seeds import Seed


def seed_of(random_state: Any) -> Seed:
    if isinstance(random_state, int | np.integer):
        return Seed(int(random_state))
    return Seed(int(check_random_state(random_state).randint(2**31)))


def as_tuple(values: Any) -> tuple[Any, ...]:
    """One value or a list of them."""
    return tuple(np.atleast_1d(values).tolist())


def counts(name: str, values: Any) -> tuple[int, ...]:
    given = as_tuple(values)
    if not given or not all(map(_is_count, given)):
        raise InputError(f"{name} must be a whole number above 0, or a list of them, not {values!r}")
    return tuple(dict.fromkeys(given))


def count(name: str, value: Any) -> int:
    given = as_tuple(value)
    if len(given) != 1 or not _is_count(given[0]):
        raise InputError(f"{name} must be a whole number above 0, not {value!r}")
    return int(given[0])


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0
