"""A unit of work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Result = TypeVar("Result", covariant=True)


@dataclass(frozen=True)
class Task(Generic[Result]):
    """A module-level function and plain arguments, so that it can travel to another machine."""

    function: Callable[..., Result]
    arguments: tuple[Any, ...]
    weight: int = 1  # in the progress bar
    name: str = ""  # its checkpoint
    may_borrow_cores: bool = False  # not if it measures its thread's CPU time
    is_users: bool = False  # whether it runs a user's code

    def __call__(self) -> Result:
        return self.function(*self.arguments)
