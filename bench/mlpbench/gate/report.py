"""A judgement for people, for a pull request, for programs and for a CI's list of tests."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from mlpbench.core.metrics import METRICS
from mlpbench.core.wording import counted, listed
from mlpbench.gate.drift import LEVEL, Change, Check, point_words
from mlpbench.gate.judgement import Judgement
from mlpbench.report.metric_formats import NumberFormat
from mlpbench.report.table import TextTable, as_markdown, as_terminal, in_markdown, printable

MOST_NAMED = 3
MOST_IN_A_PULL_REQUEST = 20  # lines of drift; its table has the scores


@dataclass(frozen=True)
class Report:
    judgement: Judgement
    path: Path  # of the old record
    can_update: bool = False
    is_updated: bool = False

    @property
    def passes(self) -> bool:
        return self.is_updated or not self.judgement.failed

    def render(self, form: str) -> str:
        if form == "json":
            return json.dumps(self._as_json(), indent=1)
        headline, *advice = self._answer()
        failed = self.judgement.failed if self.judgement.fail_on == "change" else self.judgement.problems
        lines, table = [f"{check.name}: {check.drift}" for check in failed], self._table()
        if form == "table":
            parts = [[" ".join([headline, *advice])], lines, list(self._notes())]
            answer, drift, notes = ("\n".join(map(printable, part)) for part in parts)
            return "\n\n".join(filter(None, [answer, as_terminal(table) if table.rows else "", drift, notes]))
        shown = max(MOST_IN_A_PULL_REQUEST, len(self.judgement.problems))
        lines[shown:] = [f"And {len(lines) - shown:,} more."] if lines[shown:] else []
        drift, notes = ("\n".join(f"- {in_markdown(one)}" for one in part) for part in (lines, self._notes()))
        answer = f"**{in_markdown(headline)}** {in_markdown(' '.join(advice))}".strip()
        return "\n\n".join(filter(None, [answer, as_markdown(table, title=False) if table.rows else "", drift, notes]))

    def junit(self) -> bytes:
        failed = {check.name: check for check in self.judgement.problems}
        checks = [*failed.values(), *(check for check in self.judgement.comparisons if check.name not in failed)]
        return junit_report(f"mlpbench.{self.judgement.old.experiment}", checks)

    @property
    def _moved(self) -> list[Change]:
        return [change for change in self.judgement.changes if change.has_moved]

    def _answer(self) -> Iterator[str]:
        """The headline, and then what to do or know."""
        judgement, failed = self.judgement, self.judgement.failed
        tally = f"{len(failed)} of {len(judgement.problems) + len(judgement.comparisons)} comparisons"
        if self.is_updated:
            yield f"Updated {self.path} with the new scores."
        elif judgement.obstacles:
            yield f"FAILED: {_some(judgement.obstacles)} could not be scored."
            yield "Mend that, or make a new record without it. No baseline takes in a failure or loses a score."
        elif failed:
            if judgement.problems:
                yield f"FAILED: {_some(judgement.problems)} could not be judged."
            elif judgement.fail_on == "worse":
                yield f"FAILED: {_some(failed)} got worse, by more than training's randomness explains."
            else:
                yield f"FAILED: {tally} moved."
            yield from ["If that is intended, run again with --update."] * self.can_update
        elif judgement.fail_on == "change":
            how = "exactly" if judgement.tolerance is None else f"within a tolerance of {judgement.tolerance:g}"
            other = " other" * bool(judgement.remarks)
            yield f"OK: all {len(judgement.old.cells)}{other} cells of {self.path} repeat {how}."
        else:
            yield from self._pass()

    def _pass(self) -> Iterator[str]:
        if not (moved := self._moved):
            yield "OK: every score is the same as in the record, in every run."
            return
        worse, better = ([one for one in moved if one.verdict == verdict] for verdict in ("worse", "better"))
        if worse:
            yield f"OK: {_some(worse)} got worse, but within the tolerance of {self.judgement.tolerance:g}."
        else:
            yield "OK: no score is shown to be worse."
        if better:
            yield f"{_some(better)} got better{', and --update would keep that' * self.can_update}."
        noisiest = max(moved, key=lambda one: (one.smallest_drop or 0) / (one.point or 1))
        drop, runs = _figures(noisiest).plain(noisiest.smallest_drop or 0), noisiest.runs_for_one_point
        point, others = point_words(noisiest.metric), ", the noisiest score" * (len(moved) > 1)
        yield f"Four times in five, this check would catch a drop of {drop} in {noisiest.name}{others}."
        yield f"To catch {point} takes about {runs:,} runs." if runs else f"No number of runs would catch {point}."

    def _table(self) -> TextTable:
        moved, unmoved = self._moved, len(self.judgement.changes) - len(self._moved)
        is_gate, rows = self.judgement.fail_on == "worse", []
        for one in moved:
            figures = _figures(one)
            old, new, change = figures.plain(one.old), figures.plain(one.new), figures.signed(one.estimate.value)
            caught = [figures.plain(one.smallest_drop or 0)] * is_gate
            rows.append([one.name, old, new, change, figures.span(one.interval), one.verdict, *caught])
        headers = ["score", "old", "new", "change", "interval", "verdict", *["would catch"] * is_gate]
        notes = [
            f"Runs are paired. Where nothing got worse, about {LEVEL:.0%} of checks still say “worse”.",
            *["“Would catch” is the drop, in the score's units, that is caught four times in five."] * is_gate,
            *([f"Every run is unchanged in {counted(unmoved, 'other score')}."] if unmoved else []),
        ]
        return TextTable("The scores that moved, the worst first", headers, rows, notes)

    def _notes(self) -> Iterator[str]:
        if versions := self.judgement.versions:
            yield f"Changed versions: {', '.join(f'{name} {old} -> {new}' for name, (old, new) in versions.items())}."
        if settings := self.judgement.settings:
            yield f"Changed code and parameters: {'; '.join(settings)}."
        yield from self.judgement.notes()

    def _as_json(self) -> dict[str, object]:
        judgement = self.judgement
        return {
            "passed": self.passes,
            "updated": self.is_updated,
            "fail_on": judgement.fail_on,
            "tolerance": judgement.tolerance,
            "summary": " ".join(self._answer()),
            "scores": [
                {
                    "dataset": one.dataset,
                    "method": one.method,
                    "metric": one.metric,
                    "old": one.old,
                    "new": one.new,
                    "change": one.estimate.value,
                    "interval": one.interval,
                    "verdict": one.verdict,
                    "moved": one.has_moved,
                    "smallest_drop": one.smallest_drop,
                    "runs_for_one_point": one.runs_for_one_point,
                }
                for one in judgement.changes
            ],
            "failures": [{"name": check.name, "message": check.drift} for check in judgement.failed],
            "versions": {name: {"old": old, "new": new} for name, (old, new) in judgement.versions.items()},
            "settings": judgement.settings,
            "notes": list(judgement.notes()),
        }


def junit_report(suite_name: str, checks: Sequence[Check], kind: str = "failure") -> bytes:
    """`kind` is "error" for a check that could not be made. GitLab shows the body, and others the message."""
    bad = str(sum(check.drift is not None for check in checks))
    counts = {"tests": str(len(checks)), "failures": "0", "errors": "0"} | {f"{kind}s": bad}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", counts, name=printable(suite_name))
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=printable(suite_name), name=printable(check.name))
        if check.drift:
            ElementTree.SubElement(case, kind, message=printable(check.drift)).text = printable(check.drift)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _figures(change: Change) -> NumberFormat:
    return NumberFormat.of(METRICS.get(change.metric, METRICS["accuracy"]), abs(change.old) or 1.0)


def _some(items: Sequence[Check | Change]) -> str:
    more = [f"{len(items) - MOST_NAMED:,} more"] if len(items) > MOST_NAMED else []
    return listed([*(item.name for item in items[:MOST_NAMED]), *more])
