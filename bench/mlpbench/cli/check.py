"""`mlpbench check`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution
from mlpbench.core.errors import InputError
from mlpbench.core.wording import counted, some


@click.command(short_help="Run a record again, and fail if a number moved.")
@click.argument("record", type=click.Path(path_type=Path))
@click.option(
    "--tolerance",
    metavar="POINTS",
    type=options.Finite(0),
    help="Compare means within this, not every run exactly.",
)
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write a JUnit XML report here.")
@click.option("--update", is_flag=True, help="Accept the new numbers: rewrite RECORD if they differ.")
@options.estimators
@options.time_limit
@options.execution(options.jobs, options.scheduler, options.quiet)
def check(
    record: Path,
    tolerance: float | None,
    junit: Path | None,
    update: bool,
    estimators: tuple[str, ...],
    time_limit: float | None,
    execution: Execution,
) -> int:
    """Run a RECORD's experiment again, and exit 1 if a number moved."""
    from mlpbench.cli.perform import refresh_beside, start_runner
    from mlpbench.core.atomic import atomic_write
    from mlpbench.core.records.drift import added_count, compare_records, corrected_claims, junit_report
    from mlpbench.core.records.record import RECORD_NAME, read_record, record_path
    from mlpbench.experiments.registry import experiment_of, without_earlier_recipe
    from mlpbench.report.table import printable

    path = record_path(record)
    stored = read_record(path)
    old = without_earlier_recipe(stored) or stored
    if old is not stored and not old.cells and not update:
        raise InputError(
            f"{path} holds only an earlier recipe of auto_committee, which cannot be trained again, so nothing can be "
            "checked; --update renews it with today's"
        )
    outside = options.load_estimators(estimators, (), time_limit)
    experiment = experiment_of(old).with_estimators(outside)
    for method in outside:
        if method.name not in old.settings.get("estimators", {}):
            options.warn(f"--estimator {method.name} does nothing here: the record has no estimator of that label.")
    experiment.checksums()  # missing data should not wait for the compiler
    for data_file in experiment.files_found_elsewhere():
        options.warn(f"The record's data file is not here, so the one in its original folder is read: {data_file}")
    scratch = Path(click.get_current_context().with_resource(TemporaryDirectory())) if update else None
    new = experiment.run(start_runner(execution, experiment), scratch)
    comparisons = compare_records(old, new, tolerance)
    moved = [comparison for comparison in comparisons if comparison.drift]
    for comparison in moved:
        click.echo(printable(f"{comparison.name}: {comparison.drift}"))
    if moved and (columns := experiment.columns_read_otherwise()) and not experiment.has_data_of(old):
        click.echo(printable(f"Now read otherwise than by earlier releases: {some(columns)}. See CHANGELOG.md."))
    if old is not stored:
        left = counted(len(stored.cells) - len(old.cells), "cell") + (" and the ranking" if stored.ranking else "")
        click.echo(f"Not checked: {left}, which rest on an earlier recipe of auto_committee. --update renews them.")
    if junit:
        with atomic_write(junit) as file:
            file.write(junit_report(f"mlpbench.{old.experiment}", comparisons))
    if corrected := corrected_claims(old, new):
        click.echo(
            f"This release has corrected the statistics of {counted(len(corrected), 'claim')}, so only the runs "
            "underneath them were compared. Run the record's command again for the new verdicts."
        )
    if added := added_count(stored, new):
        click.echo(f"This release also measures {counted(added, 'thing')} that the record lacks. That is no drift.")
    how = "exactly" if tolerance is None else f"within {tolerance:g} points"
    if not moved and not (update and old is not stored):
        click.echo(f"OK: all {len(old.cells)}{' other' * (old is not stored)} cells of {path} repeat {how}.")
        return 0
    if scratch:
        if path.name == RECORD_NAME:
            refresh_beside(new, path.parent, scratch)
        new.write(path)
        click.echo(f"Updated {path}: {len(moved)} of {len(comparisons)} comparisons had moved.")
        return 0
    click.echo(
        f"FAILED: {len(moved)} of {len(comparisons)} comparisons moved. If that is intended, run again with --update."
    )
    return 1
