"""Train methods again, and store their scores in the package. It resumes.

    python bench/peers/rebuild.py [METHOD...]

With no name it renews them all. Run nothing heavy beside it, for the CPU times go into plots.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import click

from mlpbench.auto_committee.method import EFFORTS
from mlpbench.benchmark.fold_results import Scores, series_names
from mlpbench.benchmark.options import ComparisonRequest
from mlpbench.benchmark.outside.code import OutsideCode
from mlpbench.benchmark.outside.importing import imported
from mlpbench.benchmark.stored.files import PEERS, Origin, StoredMethod, StoredRun, path_of, stored_runs
from mlpbench.benchmark.suite import Suite
from mlpbench.core.experiment import provenance
from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import Failure, Record, json_lines
from mlpbench.core.runner.runner import Runner
from mlpbench.core.writing import atomic_write
from mlpbench.data.datasets.collections import collections
from mlpbench.data.source import gather
from mlpbench.registry import default_names, family_of

HERE = Path(__file__).parent
COLLECTIONS = ("medium-regression", "medium-classification", "uci")
OUR_LIBRARIES = ("mlpbench", "numba", "scikit-learn")
TOO_SLOW_FOR_UCI = ("lightgbm_tuned", "realmlp")  # they get uci-small


def own_families(collection: str) -> list[str]:
    defaults, task = collections()[collection].defaults, collections()[collection].sets[0].task
    return list(dict.fromkeys(map(family_of, [*(defaults.methods or default_names(task)), *EFFORTS.values()])))


def batches(collection: str, asked: Sequence[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each suite's name, collection and families. Ours share their nets, so they run together."""
    if ours := [family for family in own_families(collection) if family in asked or not asked]:
        yield "ours", collection, ours
    for peer in (peer for peer in PEERS if peer in asked or not asked):
        yield peer, "uci-small" if collection == "uci" and peer in TOO_SLOW_FOR_UCI else collection, [peer]


def suite_of(collection: str, families: Sequence[str]) -> Suite:
    task = collections()[collection].sets[0].task
    peers = [name for name in families if name in PEERS]
    wrappers = [f"{peer}={HERE / PEERS[peer]}_peers.py:{peer}_{task.estimator_type}" for peer in peers]
    request = ComparisonRequest(
        methods=[task.trivial_method, *(name for name in families if name not in PEERS)],
        outside=OutsideCode.of([imported("--estimator", wrapper) for wrapper in wrappers], raw=peers),
        baseline=task.trivial_method,
    )
    return request.suite(collection, gather([collection]).sources, {}, all_rules=False)


def renew_scores(suite: Suite, methods: Sequence[str], runner: Runner, folder: Path) -> None:
    record = suite.run_and_save(runner, folder)
    refuse(record.failures)
    for method in methods:
        stored = suite.stored_scores_of([method])
        versions = {one: version(one) for one in ([PEERS[method]] if method in PEERS else OUR_LIBRARIES)}
        scores = {name: its for name in stored.tables if (its := scores_in(record, name, method))}
        run = StoredRun(
            entry=record.methods[method],
            terms=stored.terms[method],
            origin=Origin(versions=versions, cpu=record.provenance["cpu"], created=record.provenance["created"]),
            data={name: stored.digests[name] for name in scores},
            scores=scores,
        )
        store(method, run)


def scores_in(record: Record, dataset: str, method: str) -> Scores | None:
    cells = [one for one in record.cells if (one.dataset, one.method) == (dataset, method) and one.metric in METRICS]
    if not cells:
        return None
    return Scores(
        runs={cell.metric: cell.runs for cell in cells},
        params=cells[0].params,
        series={name: its for name in series_names(method) if (its := record.series.get(f"{dataset}/{name}"))},
        cpu_seconds=record.provenance["cpu_seconds"][dataset][method],
    )


def store(method: str, new: StoredRun) -> None:
    """In place of the method's runs on any of the same datasets."""
    kept = [run for run in stored_runs(path_of(method)) if not run.scores.keys() & new.scores.keys()]
    runs = sorted([*kept, new], key=lambda run: min(run.scores))
    with atomic_write(path_of(method)) as file:
        file.write(json_lines(StoredMethod(runs=runs).model_dump(mode="json"), depth=4).encode() + b"\n")
    stored_runs.cache_clear()


def renew_times(suite: Suite, methods: Sequence[str], runner: Runner, folder: Path) -> None:
    """From the first fold of each set. Its score is set beside the stored one, to show that the same work was timed."""
    stored, metric = suite.stored_scores_of(methods), suite.deciding_metric
    if lacking := next((method for method in methods if stored.why_lacking(method)), None):
        raise click.ClickException(f"{lacking} needs its scores renewed, for {stored.why_lacking(lacking)}")
    results = suite.evaluate([replace(benchmark, runs=1) for benchmark in suite.benchmarks()], runner, folder)
    refuse([failure for result in results for failure in result.failures()])
    by_dataset = dict(zip(suite.sources, results, strict=True))
    cpu = provenance({}, 0, runner.threads)["cpu"]
    for method in methods:
        same = sum(
            abs(result.scores[method][metric.name].runs[0] - stored.on(name)[method].runs[metric.name][0]) < 1e-6
            for name, result in by_dataset.items()
        )
        click.echo(f"{method}: the first fold's {metric.words} is the stored one on {same} of {len(results)} sets.")
        for run in stored.runs_of(method):
            scores = {
                name: its.but(cpu_seconds=by_dataset[name].cpu_seconds()[method]) for name, its in run.scores.items()
            }
            store(method, run.but(scores=scores, origin=run.origin.but(cpu=cpu)))


def refuse(failures: Sequence[Failure]) -> None:
    if failures:
        raise click.ClickException(f"nothing is stored, for a fit failed: {failures[0].message}")


@click.command(help=__doc__)
@click.argument(
    "asked", metavar="[METHOD]...", nargs=-1, type=click.Choice([*own_families("uci"), "mean", "linear", *PEERS])
)
@click.option("--work", type=Path, default="runs/stored", show_default=True, help="For records and finished fits.")
@click.option("--collection", "only", type=click.Choice(COLLECTIONS), multiple=True, help="Only this one. Repeatable.")
@click.option("--jobs", type=int, help="1 times the quickest methods best, for our threads wait for one another.")
@click.option("--times-only", is_flag=True, help="Keep the scores, and time the first fold of each set on this CPU.")
def rebuild(asked: Sequence[str], work: Path, only: Sequence[str], jobs: int | None, times_only: bool) -> None:
    renew = renew_times if times_only else renew_scores
    for collection in only or COLLECTIONS:
        for name, its_sets, families in batches(collection, asked):
            suite = suite_of(its_sets, families)
            methods = [method.name for method in suite.all_methods() if family_of(method.name) in families]
            renew(suite, methods, Runner(jobs, quiet=False, resume=True), work / f"{name}-{its_sets}")


if __name__ == "__main__":
    rebuild()
