"""A function that a user wrote. Whatever goes wrong in it becomes one line that says where."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError


@dataclass(frozen=True, eq=False)
class UserFunction:
    function: Callable[..., Any]
    label: str
    version: str = ""  # it changes with the function's source

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "UserFunction":
        return cls(function, getattr(function, "__name__", type(function).__name__))

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        try:
            return dict(inspect.signature(self.function).parameters)
        except ValueError:  # some compiled functions do not say
            return {}

    def __call__(
        self,
        arrays: tuple[FloatArray, ...],
        offered: Mapping[str, Any],
        values: Mapping[str, Any],
        shape: tuple[int, ...],
    ) -> FloatArray:
        """Its answer, which must have that shape. It gets those of `offered` that it names, and all `values`.

        Arrays are copied, so that it may work in place.
        """
        named = {name: one for name, one in offered.items() if name in self.parameters}
        named = {name: one.copy() if isinstance(one, np.ndarray) else one for name, one in named.items()}
        try:
            answer = np.asarray(self.function(*(array.copy() for array in arrays), **{**named, **values}), np.float64)
        except (Exception, SystemExit) as error:
            message = " ".join(str(error).split())[:300]
            raise self.refusal(f"failed: {type(error).__name__}: {message}", values, error) from error
        if answer.shape != shape:
            raise self.refusal(f"returned shape {answer.shape}, and must return shape {shape}", values)
        if not (np.abs(answer) <= np.finfo(np.float32).max).all():
            raise self.refusal("returned NaN or an infinite value", values)
        return answer

    def refusal(
        self, problem: str, values: Mapping[str, Any] | None = None, error: BaseException | None = None
    ) -> InputError:
        setting = ", ".join(f"{name}={value!r}" for name, value in (values or {}).items())
        return InputError(
            f"the rule {self.label!r}{self._place(error)}{f', with {setting},' * bool(setting)} {problem}"
        )

    def _place(self, error: BaseException | None) -> str:
        """The last line of its own file that the error passed, or else its first."""
        function = inspect.unwrap(getattr(self.function, "func", self.function))
        if not (
            code := getattr(function if inspect.isroutine(function) else type(function).__call__, "__code__", None)
        ):
            return ""
        frames = traceback.walk_tb(error.__traceback__ if error else None)
        lines = [line for frame, line in frames if frame.f_code.co_filename == code.co_filename]
        return f" ({Path(code.co_filename).name}, line {lines[-1] if lines else code.co_firstlineno})"
