"""`train`: score a method on held-out rows, and fit it to all the rows for later use."""

from dataclasses import dataclass, replace
from typing import Any

from mlpbench.data.files.new_rows import FileLayout
from mlpbench.data.reading import Reading
from mlpbench.data.source import FileSource, Source
from mlpbench.errors import InputError
from mlpbench.evaluation.metrics import Answered
from mlpbench.evaluation.setup import PLAIN_SCHEDULE, TableSetup
from mlpbench.evaluation.splits import Splits
from mlpbench.experiments.comparison import Contenders
from mlpbench.methods.core.fitted import Classifier
from mlpbench.methods.core.run import Run
from mlpbench.methods.core.selection import select
from mlpbench.methods.mlp import at_selected_rate
from mlpbench.methods.registry import METHODS
from mlpbench.models.model import TrainedModel
from mlpbench.training.trial import Trial


@dataclass(frozen=True)
class Training:
    source: Source
    method: str
    contenders: Contenders
    schedule: dict[str, Any]
    seed: int
    threads: int

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(
                f"--method {self.method}: name one method, with its rule if it is a committee; see `mlpbench methods`"
            )
        if not METHODS[self.method].is_nets:
            raise InputError(
                f"--method {self.method}: a model file holds only mlpbench's own nets, such as auto_committee or mlp"
            )

    @property
    def splits(self) -> Splits:
        setup = TableSetup(dataset=self.source.name, schedule=replace(PLAIN_SCHEDULE, **self.schedule))
        return Splits(self.source.table, setup, self.seed)

    def run(self) -> tuple[TrainedModel, Answered]:
        """The model, and the answers on held-out rows. A fixed test set never joins the training rows."""
        self.splits.refuse_too_few_rows()
        split = self.splits.of_run(0)
        classifier, encoder, test = self._fit(split.trial), split.encode, split.test
        held_out = Answered(test.labels, classifier.classify(test.x), classifier.probabilities(test.x))
        if self.source.table.is_test is None:
            trial, encoder = self.splits.without_test()
            classifier = self._fit(trial)
        layout = _layout(self.source.reading, self.source)
        return TrainedModel(self.method, self.source.table.classes, layout, encoder, classifier), held_out

    def _fit(self, trial: Trial) -> Classifier:
        method, run = METHODS[self.method], Run(trial, self.contenders.space(self.splits.setup), threads=self.threads)
        if why := method.obstacle(run):
            raise InputError(f"{self.method} does not suit {self.source.name}: {why}")
        return select(method, at_selected_rate(run) if method.takes_mlps_rate else run).classifier


def _layout(reading: Reading, source: Source) -> FileLayout:
    names = reading.names or (*(column.name for column in reading.whole.columns), reading.target)
    layout = FileLayout(
        reading.table.columns, reading.target, names, reading.has_header, reading.delimiter or ",", reading.decimal
    )
    if not isinstance(source, FileSource):
        return layout
    return replace(
        layout, encoding=source.encoding, missing=source.missing, not_missing=source.not_missing, relabel=source.relabel
    )
