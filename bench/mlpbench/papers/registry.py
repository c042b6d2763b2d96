"""Every paper. Naming them imports nothing heavy, so `--help` can list them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlpbench.papers.paper import Paper

# Each is a package whose `paper` module holds PAPER.
PAPER_NAMES = ("smoothing", "committees")


def papers() -> "list[Paper[Any]]":
    return [import_module(f"mlpbench.papers.{name}.paper").PAPER for name in PAPER_NAMES]
