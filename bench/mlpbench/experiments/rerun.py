"""A record back to the experiment that made it."""

from pydantic import ValidationError

from mlpbench.errors import InputError
from mlpbench.experiments.beyond import Beyond
from mlpbench.experiments.compare import Compare
from mlpbench.experiments.comparison import BEFORE_FORMAT_3, Comparison
from mlpbench.experiments.experiment import Experiment
from mlpbench.experiments.independence import Independence
from mlpbench.experiments.reproduce import Audit, Claims, Everything, Figures, Table1
from mlpbench.experiments.suite import Suite
from mlpbench.experiments.sweep import Sweep
from mlpbench.frozen_model import first_problem
from mlpbench.records.record import Record

# A record can only name one of these: it never says what to import or run.
EXPERIMENTS: dict[str, type[Experiment]] = {
    kind.name: kind
    for kind in (Table1, Sweep, Figures, Claims, Audit, Everything, Compare, Suite, Beyond, Independence)
}


def experiment_of(record: Record) -> Experiment:
    if record.experiment == "speed":
        raise InputError("timings differ from run to run, so a speed record cannot be checked; run `mlpbench speed`")
    if record.experiment not in EXPERIMENTS:
        raise InputError(
            f"the record is damaged or from a newer mlpbench: no experiment is called {record.experiment!r}"
        )
    settings = record.settings
    if record.format_version < 3 and issubclass(EXPERIMENTS[record.experiment], Comparison):
        settings = BEFORE_FORMAT_3 | settings
    try:
        experiment = EXPERIMENTS[record.experiment].model_validate(settings)
    except ValidationError as error:
        raise InputError(f"the record's settings are damaged: {first_problem(error)}") from error
    return experiment.seen_from(record.provenance.get("directory"))
