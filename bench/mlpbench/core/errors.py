"""Errors that reach the user as one line, each with its exit code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class MlpbenchError(Exception):
    """Base of every error that mlpbench raises on purpose."""

    exit_code = 1


class InputError(MlpbenchError, ValueError):
    """Bad usage or input. The message names the cause and the remedy.

    Examples
    --------
    >>> from mlpbench import read_record
    >>> read_record("absent.json")
    Traceback (most recent call last):
    mlpbench.core.errors.InputError: cannot read absent.json: No such file or directory
    """

    exit_code = 2


class RunError(MlpbenchError, RuntimeError):
    """The input was fine, but the work could not be finished."""


class InternalError(MlpbenchError):
    """A fault of ours. It ends the run, for as a method's failure it would count against that method."""


class CannotWriteError(RunError):
    """A file could not be saved."""


class DivergedError(RunError):
    """The weights left the range in which a score means anything.

    Examples
    --------
    >>> from mlpbench import BackpropClassifier
    >>> BackpropClassifier(learning_rate=1e6).fit([[0], [1], [2], [3]] * 3, [0, 0, 1, 1] * 3)
    Traceback (most recent call last):
    mlpbench.core.errors.DivergedError: training diverged at learning rate 1e+06; try a smaller rate
    """

    @classmethod
    def at_rate(cls, learning_rate: float, what: str = "training") -> "DivergedError":
        return cls(f"{what} diverged at learning rate {learning_rate:g}; try a smaller rate")


@contextmanager
def failures_of_other_code() -> Iterator[None]:
    """Whatever an estimator raises is its failure, to be recorded, and no fault of ours."""
    process = os.getpid()
    try:
        yield
    except (Exception, SystemExit) as error:
        if type(error) is RunError or os.getpid() != process:  # a child that it forked may end as it likes
            raise
        raise RunError(f"{type(error).__name__}: {' '.join(str(error).split())}"[:500]) from error


def is_out_of_memory(error: BaseException | None) -> bool:
    """Also where a library has wrapped it, or had no room for a thread or a shared object."""
    signs = ("can't start new thread", "failed to map segment", "Cannot allocate memory", "bad_alloc")
    while error is not None:
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in signs):
            return True
        error = error.__cause__ or error.__context__
    return False


class Problems:
    """Gathers all that is wrong with an input, so that one message can say it."""

    MOST_SHOWN = 20

    def __init__(self) -> None:
        self._errors: list[InputError] = []

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._errors.append(error)

    def __bool__(self) -> bool:
        return bool(self._errors)

    def raise_any(self, *others: "Problems") -> None:
        self._errors += [error for other in others for error in other._errors]
        if len(self._errors) == 1:
            raise self._errors[0]
        if self._errors:
            shown = [f"({number}) {error}." for number, error in enumerate(self._errors[: self.MOST_SHOWN], start=1)]
            more = f" And {len(self._errors) - len(shown):,} more." if len(self._errors) > len(shown) else ""
            raise InputError(f"{len(self._errors):,} things need settling. {' '.join(shown)}{more}")
