"""A record back to the experiment that made it."""

from pydantic import ValidationError

from mlpbench.auto_committee.method import AutoCommitteeMethod
from mlpbench.auto_committee.recipe import RECIPE_VERSION
from mlpbench.benchmark.compare import Compare
from mlpbench.benchmark.comparison import Comparison
from mlpbench.benchmark.suite import Suite
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Experiment
from mlpbench.core.frozen_model import first_problem
from mlpbench.core.records.record import Record
from mlpbench.data.preprocessing.encoder import ENCODING_VERSION
from mlpbench.papers.beyond.experiment import Beyond
from mlpbench.papers.independence.experiment import Independence
from mlpbench.papers.replication import Audit, Claims, Everything, Figures, Table1
from mlpbench.papers.smoothing.sweep.experiment import Sweep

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
