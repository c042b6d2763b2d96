"""A record back to the experiment that made it."""

from pydantic import ValidationError

from mlpbench.data.encoding import ENCODING_VERSION
from mlpbench.errors import InputError
from mlpbench.experiments.beyond import Beyond
from mlpbench.experiments.compare import Compare
from mlpbench.experiments.comparison import Comparison
from mlpbench.experiments.experiment import Experiment
from mlpbench.experiments.independence import Independence
from mlpbench.experiments.reproduce import Audit, Claims, Everything, Figures, Table1
from mlpbench.experiments.suite import Suite
from mlpbench.experiments.sweep import Sweep
from mlpbench.frozen_model import first_problem
from mlpbench.methods.auto.method import AutoCommitteeMethod
from mlpbench.methods.auto.recipe import RECIPE_VERSION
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
    try:
        experiment = EXPERIMENTS[record.experiment].model_validate(record.settings)
    except ValidationError as error:
        raise InputError(f"the record's settings are damaged: {first_problem(error)}") from error
    if isinstance(experiment, Comparison):  # no earlier encoding or recipe can be run
        experiment = experiment.but(encoding=ENCODING_VERSION, recipe=RECIPE_VERSION)
    return experiment.seen_from(record.provenance.get("directory"))


def without_earlier_recipe(record: Record) -> Record | None:
    """If it holds an earlier recipe of the strong committee, which cannot be trained again: all that is free of it."""
    name, settings = AutoCommitteeMethod.name, record.settings
    is_ours = name not in settings.get("estimators", {}) and any(cell.method == name for cell in record.cells)
    if not is_ours or settings.get("recipe") == RECIPE_VERSION:
        return None
    is_baseline = settings.get("baseline") == name
    return record.but(
        cells=[one for one in record.cells if one.method != name and not (is_baseline and one.metric == "difference")],
        series={key: values for key, values in record.series.items() if not key.endswith(f"/{name}")},
        ranking=None,  # every rank and corrected p hangs on every method
    )
