"""The smoothing paper's claims, each as contrasts between paired runs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mlpbench.arrays import Array, BoolArray, FloatArray
from mlpbench.data.load import load_table
from mlpbench.data.mixture import bayes_log_odds
from mlpbench.evaluation.setup import TableSetup
from mlpbench.papers.paper import Findings, Scope
from mlpbench.papers.smoothing.paired_runs import PARAMETERS, Answers, mixture_sample, paired_runs
from mlpbench.papers.smoothing.protocol import sweep_command
from mlpbench.papers.smoothing.published import ACCURACY
from mlpbench.records.record import Cell
from mlpbench.seeds import Seed
from mlpbench.stats.bootstrap import Bootstrap, percent
from mlpbench.stats.verdicts import Contrast, Statement

MARGINS = {"ripley": 0.5, "ionosphere": 1.0, "tictactoe": 1.0}
UNTESTED = "The paper does not test this."


@dataclass(frozen=True, eq=False)
class Scored:
    """Every design's accuracy on one set of test rows."""

    name: str
    margin: float
    bootstrap: Bootstrap
    runs: dict[str, FloatArray]
    draws: dict[str, FloatArray]

    def contrast(self, a: str, b: str, kind: Literal["beats", "close"] = "beats") -> Contrast:
        ours = f"{self.draws[a][0]:.2f} v {self.draws[b][0]:.2f}"
        difference = self.draws[a] - self.draws[b]
        return Contrast(f"{a} - {b}", ours, difference, self.bootstrap.runs, "points", self.margin, kind)

    def sensitivity(self, design: str, parameter: str) -> FloatArray:
        """Mean size of the change in accuracy at the parameter's two neighbours on the grid."""
        changes = [self.draws[f"{design}_{side}_{parameter}"] - self.draws[design] for side in ("lower", "higher")]
        return np.asarray(np.abs(changes).mean(axis=0))


def claims(scope: Scope[TableSetup]) -> Findings:
    findings = Findings()
    for setup in scope.setups:
        findings.add(_dataset_claims(setup, paired_runs(setup, scope), scope.seed))
    return findings


def _dataset_claims(setup: TableSetup, answers: dict[str, list[Answers]], seed: int) -> Findings:
    table, dataset = load_table(setup.dataset), setup.dataset
    on_test = {name: np.array([one.on_test for one in found]) for name, found in answers.items()}
    tests = [_score(dataset, MARGINS[dataset], on_test, table.labels[table.is_test], seed)]
    statements = [_fewer_epochs(dataset, answers, tests[0].bootstrap)]
    cells = [
        Cell.of("smoothing", dataset, name, "best_epoch", [one.best_epoch for one in answers[name]])
        for name in ("mlp_start", "mlp_st")
    ]
    if dataset == "ripley":
        points, labels = mixture_sample(seed)
        on_mixture = {name: np.array([one.on_mixture for one in found]) for name, found in answers.items()}
        tests.append(_score("ripley/mixture", MARGINS[dataset], on_mixture, labels, seed))
        pair = {name: on_mixture[name] for name in ("mlp", "mlp_st")}
        agreement = _score("ripley/mixture", MARGINS[dataset], pair, bayes_log_odds(points) > 0, seed)
        cells += _cells(agreement, "bayes_agreement")
        statements += [_nearer_bayes(agreement), *map(_less_sensitive, tests)]
    comparisons = [statement for scored in tests for statement in _comparisons(setup, scored)]
    return Findings([cell for scored in tests for cell in _cells(scored, "accuracy")] + cells, comparisons + statements)


def _score(name: str, margin: float, packed: dict[str, Array], labels: Array, seed: int) -> Scored:
    def right(design: str) -> BoolArray:
        return np.asarray(np.unpackbits(packed[design], axis=1, count=len(labels)) == labels.astype(np.uint8))

    bootstrap = Bootstrap(len(packed["mlp"]), len(labels), Seed(seed).child("bootstrap"))
    runs = {design: percent(right(design)) for design in packed}
    return Scored(name, margin, bootstrap, runs, {design: bootstrap.percent(right(design)) for design in packed})


def _cells(scored: Scored, metric: str) -> list[Cell]:
    return [Cell.of("smoothing", scored.name, design, metric, runs) for design, runs in scored.runs.items()]


def _comparisons(setup: TableSetup, scored: Scored) -> list[Statement]:
    def published(a: str, b: str) -> str:
        first, second = (ACCURACY.get((setup.dataset, method)) for method in (a, b))
        return (
            f"{first.mean:.2f} v {second.mean:.2f} on the test rows." if first and second else "Tested on Ripley only."
        )

    def claim(
        key: str, text: str, evidence: str, a: str, b: str, kind: Literal["beats", "close"] = "beats"
    ) -> Statement:
        name, text = f"{key}/{scored.name}", f"{text} ({scored.name})"
        if a not in scored.draws:
            return Statement(name, text, evidence, waits_for=sweep_command(setup))
        return Statement(name, text, evidence, [scored.contrast(a, b, kind)])

    gain = published("mlp_st", "mlp")
    return [
        claim("beats-mlp", "MLP_ST beats MLP at the published optimum", gain, "mlp_st", "mlp"),
        claim(
            "beats-mlp-selected",
            "MLP_ST beats MLP at our sweep's optimum",
            gain,
            "mlp_st_selected",
            "mlp_selected",
        ),
        claim("close-to-edr", "MLP_ST is close to EDR", published("mlp_st", "edr"), "mlp_st", "edr", "close"),
        claim(
            "omniscient-gains-little",
            "The omniscient pick, retrained, gains little",
            published("mlp_st_omniscient", "mlp_st"),
            "mlp_st_omniscient",
            "mlp_st_selected",
            "close",
        ),
        claim(
            "beats-continued",
            "MLP_ST beats training on without smoothing",
            UNTESTED,
            "mlp_st",
            "mlp_continued",
        ),
        claim(
            "beats-continued-selected",
            "MLP_ST beats training on, at our sweep's optimum",
            UNTESTED,
            "mlp_st_selected",
            "mlp_continued_selected",
        ),
        claim(
            "beats-restarts",
            "Best of 16 smoothings beats best of 16 restarts",
            UNTESTED,
            "mlp_st_best_of_16",
            "mlp_best_of_16",
        ),
    ]


def _fewer_epochs(dataset: str, answers: dict[str, list[Answers]], bootstrap: Bootstrap) -> Statement:
    second, first = (
        bootstrap.mean(np.array([one.best_epoch for one in answers[name]])) for name in ("mlp_st", "mlp_start")
    )
    ours = f"{second[0]:.0f} v {first[0]:.0f}"
    contrast = Contrast(
        "best epoch, mlp_st / its start", ours, second / first, bootstrap.runs, "ratio", 0.125, "close", 0.375
    )
    text = f"MLP_ST needs a quarter to half of MLP's epochs ({dataset})"
    return Statement(f"fewer-epochs/{dataset}", text, "Stated without figures.", [contrast])


def _nearer_bayes(agreement: Scored) -> Statement:
    text = "MLP_ST's border is nearer the Bayes border (agreement on ripley/mixture)"
    return Statement("nearer-bayes/ripley", text, "Shown by eye in Figure 2.", [agreement.contrast("mlp_st", "mlp")])


def _less_sensitive(scored: Scored) -> Statement:
    of_mlp, contrasts = scored.sensitivity("mlp", "n"), []
    for parameter in PARAMETERS:
        of_smoothed = scored.sensitivity("mlp_st", parameter)
        label, ours = f"n v {parameter}", f"{of_mlp[0]:.2f} v {of_smoothed[0]:.2f}"
        contrasts.append(Contrast(label, ours, of_mlp - of_smoothed, scored.bootstrap.runs, "points", scored.margin))
    text = f"MLP_ST is less sensitive to its parameters ({scored.name})"
    published = "Changes of 0.07 and 1.02 points for MLP, and of 0.00 to 0.30 for MLP_ST."
    return Statement(f"less-sensitive/{scored.name}", text, published, contrasts)
