"""The classifiers' parameters, checked and in the form that methods take."""

import warnings
from typing import Any

import joblib
import numpy as np
from sklearn.utils import check_random_state

from mlpbench.core.errors import InputError
from mlpbench.core.seeds import Seed


def seed_of(random_state: Any) -> Seed:
    if isinstance(random_state, int | np.integer):
        return Seed(int(random_state))
    if random_state is not None and not isinstance(random_state, np.random.RandomState):
        raise InputError(f"random_state must be a whole number, a RandomState or None, not {random_state!r}")
    return Seed(int(check_random_state(random_state).randint(2**31)))


def threads_of(n_jobs: Any) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, -1 or None, not {n_jobs!r}")
    return 1 if n_jobs is None else int(joblib.effective_n_jobs(n_jobs))


def number(name: str, value: Any, low: float = -np.inf, high: float = np.inf) -> float:
    if not isinstance(value, int | float | np.integer | np.floating) or not low <= value <= high:
        limits = f" from {low:g} to {high:g}" if np.isfinite(high) else ""
        raise InputError(f"{name} must be a number{limits}, not {value!r}")
    return float(value)


def hidden_sizes(hidden: Any) -> tuple[int, ...]:
    if isinstance(hidden, tuple) and len(hidden) > 1:
        warnings.warn(
            f"hidden={hidden} tries each size for one hidden layer, and is not {len(hidden)} layers as in "
            "scikit-learn; give a list to say so",
            stacklevel=2,
        )
    return counts("hidden", hidden)


def as_tuple(values: Any) -> tuple[Any, ...]:
    """One value or a list of them."""
    return tuple(np.atleast_1d(values).tolist())


def counts(name: str, values: Any) -> tuple[int, ...]:
    given = as_tuple(values)
    if not given or not all(map(_is_count, given)):
        raise InputError(f"{name} must be a whole number above 0, or a list of them, not {values!r}")
    return tuple(dict.fromkeys(given))


def count(name: str, value: Any) -> int:
    given = as_tuple(int(value) if isinstance(value, float) and value.is_integer() else value)
    if len(given) != 1 or not _is_count(given[0]):
        raise InputError(f"{name} must be a whole number above 0, not {value!r}")
    return int(given[0])


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0
