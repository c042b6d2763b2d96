"""`mlpbench check` and `mlpbench diff`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from mlpbench.cli import options, own_code
from mlpbench.cli.options import Execution
from mlpbench.core.errors import InputError, MlpbenchError
from mlpbench.core.writing import atomic_write, refuse_to_overwrite, refuse_to_overwrite_in

if TYPE_CHECKING:
    from mlpbench.gate.judgement import FailOn
    from mlpbench.gate.report import Report


@dataclass(frozen=True)
class Gate:
    fail_on: "FailOn"
    tolerance: float | None
    form: str
    junit: Path | None


gate_options = options.bundle(
    "gate",
    Gate,
    click.option(
        "--fail-on",
        type=click.Choice(["change", "worse"]),
        default="change",
        show_default=True,
        help="Any number that moves, or only a drop that training's randomness does not explain.",
    ),
    click.option(
        "--tolerance",
        metavar="POINTS",
        type=options.Finite(0),
        help="Let means move this far: in points, hundredths of R², or per cent of a loss.",
    ),
    click.option(
        "--format", "form", type=click.Choice(["table", "markdown", "json"]), default="table", help="How to report."
    ),
    click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write a JUnit XML report here."),
)


class GateCommand(click.Command):
    """A mistyped option must not leave the last, green JUnit report in place."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError as error:
            lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
            given, _, _ = self.make_parser(lenient).parse_args(args)
            if isinstance(junit := given.get("junit"), str):
                _report_error(Path(junit), error.format_message())
            raise


@click.command(cls=GateCommand, short_help="Run a record again, and fail if a number moved or got worse.")
@click.argument("record", type=click.Path(path_type=Path))
@gate_options
@click.option("--update", is_flag=True, help="Accept the new numbers: rewrite RECORD if they differ.")
@own_code.options(own_code.combine)
@options.execution(options.jobs, options.scheduler, options.quiet)
def check(record: Path, gate: Gate, update: bool, load_code: own_code.CodeLoader, execution: Execution) -> int:
    """Run a RECORD's experiment again, and exit 1 if a number moved, or with --fail-on worse, got worse."""
    with _errors_reported(gate.junit):
        from mlpbench.auto_committee.recipe import RECIPE_VERSION
        from mlpbench.cli.perform import files_beside, refresh_beside, start_runner
        from mlpbench.core.records.record import RECORD_NAME, read_record, record_path
        from mlpbench.experiments.registry import experiment_of, files_of
        from mlpbench.gate.judgement import Judgement, refuse_to_judge
        from mlpbench.gate.report import Report
        from mlpbench.migrations import without_earlier_recipe

        path = record_path(record)
        stored = read_record(path)
        refuse_to_judge(stored, path, gate.fail_on)
        old, unchecked = without_earlier_recipe(stored, RECIPE_VERSION)
        if not old.cells and not update:
            raise InputError(
                f"{path} holds only an earlier recipe of auto_committee, which cannot be trained again, so nothing "
                "can be checked; --update renews it with today's"
            )
        experiment = experiment_of(old, code := load_code())
        _guard_report(gate.junit, [*files_of(stored, path), *code.files])
        if update:
            refuse_to_overwrite(path, only="record")
        if update and path.name == RECORD_NAME:
            refuse_to_overwrite_in(path.parent, files_beside(experiment), experiment.files(), is_ours=True)
        experiment.checksums()  # missing data should not wait for the compiler
        for file in set(experiment.files()) - set(experiment.model_validate(old.settings).files()):
            options.warn(f"The record's data file is not here, so the one in its original folder is read: {file}")
        scratch = Path(click.get_current_context().with_resource(TemporaryDirectory())) if update else None
        new = experiment.run(start_runner(execution, experiment), scratch)
        remarks = [f"Not checked: {unchecked}. --update renews them."] if unchecked and not update else []
        judgement = Judgement(old, new, gate.fail_on, gate.tolerance, remarks)
        is_updated = update and bool(judgement.has_news or unchecked) and not judgement.obstacles
        if scratch and is_updated:
            if path.name == RECORD_NAME:
                refresh_beside(new, path.parent, scratch)
            new.write(path)
        return _report(Report(judgement, path, can_update=True, is_updated=is_updated), gate)


@click.command(cls=GateCommand, short_help="Set two saved records side by side, as check would.")
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@gate_options
def diff(old: Path, new: Path, gate: Gate) -> int:
    """Judge the record NEW against OLD, as check would. Trains nothing.

    Their data, splits, seed and metric must agree. Changed code, parameters and versions are only listed.
    """
    with _errors_reported(gate.junit):
        from mlpbench.core.records.record import read_record, record_path
        from mlpbench.experiments.registry import files_of
        from mlpbench.gate.judgement import Judgement, refuse_to_judge, refuse_unlike
        from mlpbench.gate.report import Report

        before, after = read_record(old), read_record(new)
        _guard_report(gate.junit, [*files_of(before, record_path(old)), *files_of(after, record_path(new))])
        refuse_to_judge(before, old, gate.fail_on)
        refuse_unlike(before, after)
        return _report(Report(Judgement(before, after, gate.fail_on, gate.tolerance), old), gate)


def _report(report: "Report", gate: Gate) -> int:
    if gate.junit:
        with atomic_write(gate.junit) as file:
            file.write(report.junit())
    click.echo(report.render(gate.form))
    return 0 if report.passes else 1


def _guard_report(junit: Path | None, inputs: Sequence[Path]) -> None:
    if junit:
        refuse_to_overwrite(junit, inputs)


@contextmanager
def _errors_reported(junit: Path | None) -> Iterator[None]:
    """The report says from the start that the check is unfinished, for a killed one can write nothing."""
    if junit:
        _report_error(junit, "the check did not finish")
    try:
        yield
    except Exception as error:
        if junit:
            _report_error(junit, str(error))
        raise


def _report_error(junit: Path, message: str) -> None:
    """The command's inputs may be unknown by now, so this replaces nothing but a report."""
    from mlpbench.gate.drift import Check
    from mlpbench.gate.report import junit_report

    with suppress(MlpbenchError, OSError):
        refuse_to_overwrite(junit, only="JUnit report")
        with atomic_write(junit) as file:
            file.write(junit_report("mlpbench", [Check("check", message)], "error"))
