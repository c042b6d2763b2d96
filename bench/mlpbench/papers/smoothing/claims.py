"""The smoothing paper's claims, each as contrasts between paired runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlpbench.benchmark.splits import TableSetup
from mlpbench.core.arrays import Array, BoolArray
from mlpbench.core.records.record import Cell, Published
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Bootstrap, Draws, against_published, observed, percent, welch
from mlpbench.core.stats.verdicts import Assertion, AtLeast, Beats, Contrast, Statement, Within
from mlpbench.data.datasets.load import load_table
from mlpbench.data.datasets.mixture import bayes_log_odds
from mlpbench.papers.paper import Findings, RunPlan
from mlpbench.papers.smoothing.paired_runs import (
    OTHER_BELLS,
    PARAMETERS,
    ROW_READINGS,
    SIDES,
    Answers,
    mixture_sample,
    paired_runs,
)
from mlpbench.papers.smoothing.protocol import ACCURACY, PUBLISHED_RUNS, SENSITIVITY, sweep_command

MARGINS = {"ripley": 0.5, "ionosphere": 1.0, "tictactoe": 1.0}  # in accuracy points
MIXTURE = "ripley/mixture"
UNTESTED = "The paper does not test this."
NO_FIGURES = "Stated without figures."


class AccuracyClaim(NamedTuple):
    """A claim that compares two designs' accuracy."""

    key: str
    text: str
    first: str
    second: str
    published: tuple[str, str] | None = None  # the paper's own two cells
    assertion: Callable[[float], Assertion] = Beats
    is_primary: bool = False  # on the paper's own test rows


_GAIN = ("mlp_st", "mlp")
_OMNISCIENT_GAIN = ("mlp_st_omniscient", "mlp_st")
_CLOSE = Within.around_zero
PAIRS = (
    AccuracyClaim("beats-mlp", "MLP_ST beats MLP, at the published settings", "mlp_st", "mlp", _GAIN, is_primary=True),
    AccuracyClaim(
        "beats-mlp-selected",
        "MLP_ST beats MLP, at our search's settings",
        "mlp_st_selected",
        "mlp_selected",
        _GAIN,
        is_primary=True,
    ),
    AccuracyClaim(
        "beats-continued-selected",
        "Our search's MLP_ST beats continued training of its own size and output",
        "mlp_st_selected",
        "mlp_continued_selected",
        is_primary=True,
    ),
    AccuracyClaim(
        "beats-best-continued",
        "Our search's MLP_ST beats our search's continued training",
        "mlp_st_selected",
        "mlp_continued_best",
        is_primary=True,
    ),
    AccuracyClaim("beats-continued", "The published MLP_ST beats continued training", "mlp_st", "mlp_continued"),
    AccuracyClaim("beats-published", "Our search's MLP_ST beats the published one", "mlp_st_selected", "mlp_st"),
    AccuracyClaim("close-to-edr", "MLP_ST is close to EDR", "mlp_st", "edr", ("mlp_st", "edr"), _CLOSE),
    AccuracyClaim(
        "omniscient-gains-little",
        "Our omniscient pick, trained again, gains little",
        "mlp_st_omniscient",
        "mlp_st_selected",
        _OMNISCIENT_GAIN,
        _CLOSE,
    ),
    AccuracyClaim(
        "beats-restarts", "Best of 16 smoothings beats best of 16 restarts", "mlp_st_best_of_16", "mlp_best_of_16"
    ),
)
PUBLISHED_OMNISCIENT = AccuracyClaim(
    "published-omniscient-gains-little",
    "The paper's omniscient setting gains little",
    "mlp_st_published_omniscient",
    "mlp_st",
    _OMNISCIENT_GAIN,
    _CLOSE,
)


@dataclass(frozen=True, eq=False)
class Marks:
    """For each design, which rows of one test set match `wanted`, run by run."""

    data: str
    margin: float
    packed: dict[str, list[Array]]
    wanted: Array
    seed: int

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(len(self.packed["mlp"]), len(self.wanted), Seed(self.seed).child("bootstrap"))

    @cached_property
    def draws(self) -> dict[str, Draws]:
        return {design: self.bootstrap.percent(self._matches(design)) for design in self.packed}

    def cells(self, metric: str) -> dict[str, Cell]:
        return {
            design: Cell.of("smoothing", self.data, design, metric, percent(self._matches(design)))
            for design in self.packed
        }

    def contrast(
        self, first: str, second: str, assertion: Callable[[float], Assertion] = Beats, words: str = ""
    ) -> Contrast:
        return self.between(f"{first} - {second}", words, self.draws[first], self.draws[second], assertion)

    def between(
        self, label: str, words: str, first: Draws, second: Draws, assertion: Callable[[float], Assertion] = Beats
    ) -> Contrast:
        ours = f"{observed(first):.2f} v {observed(second):.2f}"
        return Contrast(label, words, ours, self.bootstrap.estimate(first - second), "points", assertion(self.margin))

    def _matches(self, design: str) -> BoolArray:
        answers = np.unpackbits(np.array(self.packed[design]), axis=1, count=len(self.wanted))
        return np.asarray(answers == self.wanted.astype(np.uint8))


def claims(plan: RunPlan[TableSetup]) -> Findings:
    findings = Findings()
    for setup in plan.setups:
        answers = paired_runs(setup, plan)
        table = load_table(setup.dataset)
        on_test = {design: [one.on_test for one in runs] for design, runs in answers.items()}
        right = Marks(setup.dataset, MARGINS[setup.dataset], on_test, table.labels[table.is_test], plan.seed)
        findings.add(_about_accuracy(setup, right))
        findings.add(_fewer_epochs(setup.dataset, answers, right.bootstrap))
        if setup.dataset == "ripley":
            findings.add(_about_ripley(setup, answers, right))
    return findings


def _about_accuracy(setup: TableSetup, right: Marks) -> Findings:
    statements = [_pair(pair, setup, right) for pair in PAIRS]
    forms = [
        right.contrast("mlp_st_best_of_16", f"mlp_st_best_of_16_{bell.name}", _CLOSE, f"Gaussian v {bell.name}")
        for bell in OTHER_BELLS
    ]
    statements.append(Statement("form-matters-little", right.data, "The form of λ matters little", NO_FIGURES, forms))
    statements.append(_rows_that_matter(setup.dataset, right))
    cells = right.cells("accuracy")
    if right.data == "ripley":
        design, published = PUBLISHED_OMNISCIENT.first, ACCURACY["ripley", "mlp_st_omniscient"]
        cells[design] = against_published(cells[design], published, PUBLISHED_RUNS, calibrated=False)
    return Findings(list(cells.values()), statements)


def _rows_that_matter(dataset: str, right: Marks) -> Statement:
    reading = ROW_READINGS[dataset]
    contrasts = [right.contrast("mlp_st", rival.method.name, rival.assertion, rival.words) for rival in reading.rivals]
    return Statement(reading.key, right.data, reading.text, "Read from the best setting's shape of λ.", contrasts)


def _pair(pair: AccuracyClaim, setup: TableSetup, right: Marks) -> Statement:
    is_measured = pair.first in right.packed and pair.second in right.packed
    return Statement(
        pair.key,
        right.data,
        pair.text,
        _published_pair(setup.dataset, *pair.published) if pair.published else UNTESTED,
        [right.contrast(pair.first, pair.second, pair.assertion)] if is_measured else [],
        is_primary=pair.is_primary and right.data != MIXTURE,
        waits_for=None if is_measured else sweep_command(setup),
    )


def _published_pair(dataset: str, first_method: str, second_method: str) -> str:
    first, second = ACCURACY.get((dataset, first_method)), ACCURACY.get((dataset, second_method))
    if not first or not second:
        return "Tested on Ripley only."
    p = welch(first, PUBLISHED_RUNS, second, PUBLISHED_RUNS).p_against(0)
    return f"{first.mean:.2f} v {second.mean:.2f} on the test rows (Welch p = {p:.2f})."


def _fewer_epochs(dataset: str, answers: dict[str, list[Answers]], bootstrap: Bootstrap) -> Findings:
    epochs = {design: np.array([one.best_epoch for one in answers[design]]) for design in ("mlp_start", "mlp_st")}
    first_training, second_training = bootstrap.mean(epochs["mlp_start"]), bootstrap.mean(epochs["mlp_st"])
    contrast = Contrast(
        label="best epoch, mlp_st / its start",
        words="",
        ours=f"{observed(second_training):.0f} v {observed(first_training):.0f}",
        effect=bootstrap.estimate(second_training / first_training),
        unit="ratio",
        assertion=Within(0.25, 0.5),
    )
    text = "MLP_ST needs a quarter to half of MLP's epochs"
    cells = [Cell.of("smoothing", dataset, design, "best_epoch", runs) for design, runs in epochs.items()]
    return Findings(cells, [Statement("fewer-epochs", dataset, text, NO_FIGURES, [contrast])])


def _about_ripley(setup: TableSetup, answers: dict[str, list[Answers]], on_test: Marks) -> Findings:
    """What the paper says of Ripley's data alone, on its test rows and on points drawn from its mixture."""
    margin, seed, two_designs = on_test.margin, on_test.seed, ("mlp", "mlp_st")
    points, labels = mixture_sample(seed)
    packed = {design: [one.on_mixture for one in runs] for design, runs in answers.items()}
    on_mixture = Marks(MIXTURE, margin, packed, labels, seed)
    findings = _about_accuracy(setup, on_mixture)
    for right in (on_test, on_mixture):
        findings.statements += [_pair(PUBLISHED_OMNISCIENT, setup, right), _smaller_net(right), _less_sensitive(right)]
    findings.cells += _signed_sensitivities(on_test)

    as_bayes = Marks(MIXTURE, margin, {one: packed[one] for one in two_designs}, bayes_log_odds(points) > 0, seed)
    findings.cells += as_bayes.cells("bayes_agreement").values()
    text, nearer = "MLP_ST's border is nearer the Bayes border", as_bayes.contrast("mlp_st", "mlp")
    findings.statements.append(Statement("nearer-bayes", "ripley", text, "Shown by eye in Figure 2.", [nearer]))

    is_small = {design: [one.has_small_error for one in answers[design]] for design in two_designs}
    small = Marks("ripley", margin, is_small, np.ones(len(on_test.wanted), bool), seed)
    findings.cells += small.cells("small_errors").values()
    contrasts = [
        small.between("small errors", "rows with a small error", small.draws["mlp_st"], small.draws["mlp"]),
        on_test.contrast("mlp_st", "mlp", words="rows classified rightly"),
    ]
    text = "MLP_ST has more very small errors, and fewer mistakes"
    findings.statements.append(Statement("smaller-errors", "ripley", text, "Shown by eye in Figure 3.", contrasts))

    # The paper does not say against which target Figure 3 takes its errors.
    is_near = {design: [one.is_near_own_target for one in answers[design]] for design in two_designs}
    near = replace(small, packed=is_near)
    findings.cells += near.cells("small_own_errors").values()
    text, more = "Against its smoothed targets, MLP_ST has more very small errors", near.contrast("mlp_st", "mlp")
    findings.statements.append(Statement("smaller-own-errors", "ripley", text, "Shown by eye in Figure 3.", [more]))
    return findings


def _smaller_net(right: Marks) -> Statement:
    """The small net must match the large one, and need the emphasis to do so."""
    contrasts = [
        right.contrast("mlp_st", "mlp", AtLeast, "at least MLP of 14"),
        right.contrast("mlp_st", "mlp_continued", Beats, "beats 8 unsmoothed"),
    ]
    text = "Emphasis allows a smaller final net"
    return Statement("smaller-net", right.data, text, "8 hidden units against MLP's 14.", contrasts)


def _less_sensitive(right: Marks) -> Statement:
    def mean_change(design: str, parameter: str) -> Draws:
        changes = [right.draws[f"{design}_{side}_{parameter}"] - right.draws[design] for side in SIDES]
        return np.asarray(np.abs(changes).mean(axis=0))

    contrasts = [
        right.between(
            f"n v {parameter}", f"MLP's size v {parameter}", mean_change("mlp", "n"), mean_change("mlp_st", parameter)
        )
        for parameter in PARAMETERS
    ]
    published = "Changes of 0.07 and 1.02 points for MLP, and of 0.00 to 0.30 for MLP_ST."
    return Statement("less-sensitive", right.data, "MLP_ST is less sensitive to its parameters", published, contrasts)


def _signed_sensitivities(right: Marks) -> list[Cell]:
    """The change in accuracy when one parameter moves a step along the grid, beside the paper's twelve."""
    accuracy, cells = right.cells("accuracy"), []
    for (design, parameter), published_changes in SENSITIVITY.items():
        for side, published in zip(SIDES, published_changes, strict=True):
            moved = f"{design}_{side}_{parameter}"
            changes = np.subtract(accuracy[moved].runs, accuracy[design].runs)
            cell = Cell.of("smoothing", right.data, moved, "change", changes, of=design, parameter=parameter, side=side)
            interval = right.bootstrap.estimate(right.draws[moved] - right.draws[design]).interval
            cells.append(cell.but(interval=interval, published=Published(mean=published)))
    return cells
