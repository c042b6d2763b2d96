"""The base of all settings and records: frozen, validated, and able to grow without changing old files."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, ValidationError, model_serializer


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    # Fields that came after format 1. They are not written while they hold their default, so an old record is
    # written back as it was read, and an old command keeps its folder, which is named after a hash of its settings.
    additions: ClassVar[tuple[str, ...]] = ()

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed, validated as a new one is."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_validate(fields | changes)

    @model_serializer(mode="wrap")
    def _without_unused_additions(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        written: dict[str, Any] = serialise(self)
        for name in self.additions:
            if getattr(self, name) == type(self).model_fields[name].default:
                written.pop(name, None)
        return written


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
