"""Train methods again, and store their scores in the package. It resumes.

    python bench/peers/rebuild.py [METHOD...]

With no name it renews them all. Run nothing heavy beside it, for the CPU times go into plots.
"""

import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import click

from mlpbench.auto_committee.method import EFFORTS
from mlpbench.benchmark.stored.files import PEERS, store
from mlpbench.benchmark.suite import Suite
from mlpbench.core.records.record import Record, read_record
from mlpbench.data.datasets.collections import collections
from mlpbench.experiments.registry import experiment_of
from mlpbench.registry import default_names, family_of

HERE = Path(__file__).parent
COLLECTIONS = ("medium-regression", "medium-classification", "uci")
OUR_LIBRARIES = ("mlpbench", "numba", "scikit-learn")
TOO_SLOW_FOR_UCI = ("lightgbm_tuned", "realmlp")  # they get uci-small


def own_families(collection: str) -> list[str]:
    defaults, task = collections()[collection].defaults, collections()[collection].sets[0].task
    return list(dict.fromkeys(map(family_of, [*(defaults.methods or default_names(task)), *EFFORTS.values()])))


def run_suite(collection: str, methods: Sequence[str], folder: Path, jobs: int | None) -> Record:
    task = collections()[collection].sets[0].task
    options = ["--baseline", task.trivial_method, "--method", task.trivial_method]
    options += ["--jobs", str(jobs)] if jobs else []
    for method in methods:
        if method in PEERS:
            wrapper = f"{HERE / PEERS[method]}_peers.py:{method}_{task.estimator_type}"
            options += ["--estimator", f"{method}={wrapper}", "--raw", method]
        else:
            options += ["--method", method]
    subprocess.run([sys.executable, "-m", "mlpbench", "suite", collection, *options, "--out", folder], check=True)
    return read_record(folder)


def store_from(record: Record, families: Sequence[str]) -> None:
    if record.failures:
        raise click.ClickException(f"nothing is stored, for a fit failed: {record.failures[0].message}")
    suite = experiment_of(record)
    assert isinstance(suite, Suite)
    for method in (name for name in record.methods if family_of(name) in families):
        versions = {name: record.provenance["versions"][name] for name in OUR_LIBRARIES}
        if method in PEERS:
            versions = {PEERS[method]: version(PEERS[method])}
        store(method, suite.stored_scores_of([method]).run_in(record, method, versions))


@click.command(help=__doc__)
@click.argument("methods", nargs=-1, type=click.Choice([*own_families("uci"), "mean", "linear", *PEERS]))
@click.option("--work", type=Path, default="runs/stored", show_default=True, help="For records and finished fits.")
@click.option("--collection", "only", type=click.Choice(COLLECTIONS), multiple=True, help="Only this one. Repeatable.")
@click.option("--jobs", type=int, help="1 times the quickest methods best, for our threads wait for one another.")
def rebuild(methods: Sequence[str], work: Path, only: Sequence[str], jobs: int | None) -> None:
    for collection in only or COLLECTIONS:
        if ours := [family for family in own_families(collection) if family in methods or not methods]:
            store_from(run_suite(collection, ours, work / f"ours-{collection}", jobs), ours)
        for peer in (peer for peer in PEERS if peer in methods or not methods):
            its_sets = "uci-small" if collection == "uci" and peer in TOO_SLOW_FOR_UCI else collection
            store_from(run_suite(its_sets, [peer], work / f"{peer}-{its_sets}", jobs), [peer])


if __name__ == "__main__":
    rebuild()
