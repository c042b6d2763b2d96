"""The base of all settings and records, which are frozen and validated."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """A field that is newer than a pickle takes its default."""
        super().__setstate__(state)
        for name, field in type(self).model_fields.items():
            if name not in vars(self):
                vars(self)[name] = field.get_default(call_default_factory=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed, validated as a new one is."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_validate(fields | changes)


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
