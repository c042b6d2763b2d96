"""A record back to the experiment that made it."""

from pathlib import Path

from pydantic import ValidationError

from mlpbench.auto_committee.recipe import RECIPE_VERSION
from mlpbench.benchmark.compare import Compare
from mlpbench.benchmark.comparison import Comparison
from mlpbench.benchmark.outside.code import OutsideCode, WithOutsideCode, refuse_other_code
from mlpbench.benchmark.suite import Suite
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Experiment
from mlpbench.core.frozen_model import first_problem
from mlpbench.core.records.record import Record
from mlpbench.data.preprocessing.encoder import ENCODING_VERSION
from mlpbench.papers.beyond.experiment import Beyond
from mlpbench.papers.independence.experiment import Independence
from mlpbench.papers.replication import Audit, Claims, Everything, Figures, Table1
from mlpbench.papers.selection.experiment import Selection
from mlpbench.papers.smoothing.sweep import Sweep

# A record can only name one of these: it never says what to import or run.
EXPERIMENTS: dict[str, type[Experiment]] = {
    kind.name: kind
    for kind in (Table1, Sweep, Figures, Claims, Audit, Everything, Compare, Suite, Beyond, Independence, Selection)
}


def experiment_of(record: Record, code: OutsideCode | None = None) -> Experiment:
    """With `code`, it is ready to run again."""
    if record.experiment not in EXPERIMENTS:
        raise InputError(
            f"the record is damaged or from a newer mlpbench: no experiment is called {record.experiment!r}"
        )
    try:
        experiment = EXPERIMENTS[record.experiment].model_validate(record.settings)
    except ValidationError as error:
        raise InputError(f"the record's settings are damaged: {first_problem(error)}") from error
    if isinstance(experiment, Comparison):  # no earlier encoding or recipe can be run
        experiment = experiment.but(encoding=ENCODING_VERSION, recipe=RECIPE_VERSION)
    if code:
        refuse_other_code(record.settings, code)
    if code and isinstance(experiment, WithOutsideCode):
        experiment = experiment.with_code_again(code)
    return experiment.seen_from(record.provenance.get("directory"))


def files_of(record: Record, path: Path) -> list[Path]:
    """Its own at `path`, and wherever its data could lie: here, where it was made, or in a project around it."""
    try:
        files = EXPERIMENTS[record.experiment].model_validate(record.settings).files()
    except (KeyError, ValidationError):
        files = []
    folders = [Path(), Path(str(record.provenance.get("directory"))), *path.absolute().parents]
    return [path, *(folder / file for folder in folders for file in files)]
