"""A record of `compare` or `suite` against another baseline, or by another metric. Nothing is trained."""

from collections.abc import Iterator, Sequence

from mlpbench.benchmark.output.suite_tables import own_labels
from mlpbench.benchmark.statistics.differences import Sizes, against_control, difference, resplit_interval, with_verdict
from mlpbench.benchmark.statistics.ranks import ranking_of
from mlpbench.core.errors import InputError
from mlpbench.core.metrics import METRICS, Metric
from mlpbench.core.records.record import AgainstControl, Cell, Record
from mlpbench.core.stats.intervals import mean_interval
from mlpbench.core.wording import listed
from mlpbench.data.datasets.collections import defaults_for
from mlpbench.migrations import earlier_test_to_train


def rescored(record: Record, baseline: str | None, metric_name: str | None) -> Record:
    if baseline is None and metric_name is None:
        return record
    if record.experiment not in ("compare", "suite"):
        raise InputError(f"--baseline and --metric are for a record of compare or suite, not of {record.experiment}")
    settings = record.settings
    has_one_period = any(len(one.get("earlier_rows", ())) == 1 for one in record.provenance.get("sizes", {}).values())
    if record.experiment == "compare" and (settings["setup"].get("split") == "fixed" or has_one_period):
        raise InputError(
            "on fixed test rows an interval needs each row's answer; run `compare` again with that option "
            "and the same --out, which reuses the finished fits"
        )
    baseline = baseline or settings.get("baseline", "mlp")
    metric = _recorded_metric(record, baseline, metric_name or settings.get("metric", "accuracy"))
    record = record.but(
        settings=settings | {"baseline": baseline, "metric": metric.name},
        cells=list(_with_differences(record, baseline, metric)),
        controls=list(_controls(record, baseline, metric)),
    )
    scored = {cell.method for cell in record.cells if cell.metric == metric.name}
    if lacking := dict.fromkeys(cell.method for cell in record.cells if cell.method not in scored):
        notes = [*record.notes.get(record.experiment, []), f"Left out, for giving no probabilities: {listed(lacking)}."]
        record = record.but(notes=record.notes | {record.experiment: notes})
    if record.experiment == "compare":
        return record
    names = [None if source.get("task") else source.get("dataset") for source in settings["sources"].values()]
    by_ratio = defaults_for(names).compares_by_ratio(metric)
    ranked = relisted(settings["listed"], settings["methods"], baseline, metric)
    ranking = ranking_of(record, settings["sources"], ranked, metric, by_ratio, own_labels(record))
    return record.but(settings=record.settings | {"listed": ranked}, ranking=ranking)


def _recorded_metric(record: Record, baseline: str, name: str) -> Metric:
    its_cells = [cell for cell in record.cells if cell.method == baseline and cell.metric in METRICS]
    if not its_cells:
        methods = dict.fromkeys(cell.method for cell in record.cells)
        raise InputError(f"--baseline {baseline}: the record has no such method; choose from {', '.join(methods)}")
    datasets = {cell.dataset for cell in its_cells}
    whole = [one for one in METRICS if {cell.dataset for cell in its_cells if cell.metric == one} == datasets]
    if name not in whole:
        raise InputError(
            f"--metric {name}: the baseline {baseline} lacks it on a dataset of this record; "
            f"choose from {', '.join(whole)}"
        )
    return METRICS[name]


def _with_differences(record: Record, baseline: str, metric: Metric) -> Iterator[Cell]:
    scores: dict[tuple[str, str], dict[str, Cell]] = {}
    for cell in record.cells:
        if cell.metric != "difference":
            scores.setdefault((cell.dataset, cell.method), {})[cell.metric] = cell
    for (dataset, method), its in scores.items():
        yield from its.values()
        ours, theirs = its.get(metric.name), scores.get((dataset, baseline), {}).get(metric.name)
        if ours and theirs and method != baseline:
            yield _judged_difference(record, ours, theirs, metric)


def _controls(record: Record, baseline: str, metric: Metric) -> Iterator[AgainstControl]:
    scores = {(cell.dataset, cell.method): cell for cell in record.cells if cell.metric == metric.name}
    for one in record.controls:
        control = baseline if one.method in record.settings["estimators"] else one.control
        ours, theirs = scores.get((one.dataset, one.method)), scores.get((one.dataset, control))
        if ours and theirs and ours is not theirs:
            counts = one.candidates, one.control_candidates if control == one.control else None
            interval = _judged_difference(record, ours, theirs, metric).interval
            yield against_control(ours, theirs, interval, metric.direction, counts)


def _judged_difference(record: Record, ours: Cell, theirs: Cell, metric: Metric) -> Cell:
    known = record.provenance.get("sizes", {}).get(ours.dataset)
    sizes = Sizes.model_validate(known) if known else None
    cell = difference(ours, theirs, metric, sizes)
    if sizes:
        return with_verdict(cell, resplit_interval(cell, theirs, metric, sizes), metric)
    interval = mean_interval(cell, earlier_test_to_train(record.settings)) if round(cell.std or 0, 9) else None
    return with_verdict(cell, interval, metric)


def listed_rules(metric: Metric) -> tuple[str, str]:
    """Best first. The paper's reference rule is too sure of itself, so probabilities go by the output average."""
    return ("average", "probability") if metric.needs_probabilities else ("probability", "average")


def relisted(listed: Sequence[str], methods: Sequence[str], baseline: str, metric: Metric) -> list[str]:
    """For another metric. `methods` are all that were run."""
    wanted, other = listed_rules(metric)

    def renamed(name: str) -> str:
        family, _, rule = name.partition("/")
        better = f"{family}/{wanted}"
        return better if rule == other and name != baseline and better in methods and better not in listed else name

    return list(map(renamed, listed))
