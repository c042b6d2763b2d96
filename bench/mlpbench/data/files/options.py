"""How to read a file, where the file alone does not say."""

from typing import ClassVar, Literal

from pydantic import Field

from mlpbench.schema import Model

# The options that only some formats have a use for.
LAYOUT_OPTIONS = ("encoding", "header", "delimiter", "skip_rows", "sheet")


class ReadOptions(Model):
    """None means: work it out from the file, or stop and ask."""

    additions: ClassVar[tuple[str, ...]] = ("group",)

    target: str | None = None
    ignore: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    encoding: str = "utf-8"
    header: bool | None = None
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    decimal: Literal[".", ","] | None = None
    skip_rows: int = Field(default=0, ge=0)
    sheet: str | None = None
    group: str | None = None
