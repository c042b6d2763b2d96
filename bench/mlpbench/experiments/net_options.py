"""The options for our plain nets that `compare`, `suite` and `train` share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mlpbench.evaluation.setup import PLAIN_SCHEDULE
from mlpbench.experiments.comparison import Contenders
from mlpbench.methods.core.method import Method
from mlpbench.training.trial import Schedule


@dataclass(frozen=True)
class NetOptions:
    hidden: Sequence[int] | None = None
    schedule: Mapping[str, Any] = field(default_factory=dict)  # learning_rate, max_epochs and patience, where given

    def plain_schedule(self) -> Schedule:
        return replace(PLAIN_SCHEDULE, **self.schedule)

    def contenders(self) -> Contenders:
        contenders = Contenders()
        if "learning_rate" in self.schedule:
            contenders = contenders.but(learning_rates=(self.schedule["learning_rate"],))
        if self.hidden is not None:
            grid = replace(contenders.grid, n_t=tuple(self.hidden), n_st=tuple(self.hidden))
            contenders = contenders.but(sizes=grid.sizes, grid=grid)
        return contenders

    def idle(self, methods: Iterable[Method]) -> Iterator[str]:
        """A sentence for each option that does nothing."""
        if not any(method.takes_mlps_rate for method in methods):
            for option in (*self.schedule, *(["hidden"] if self.hidden else [])):
                yield f"--{option.replace('_', '-')} does nothing for these methods."
