"""The selection curve, and the study of what a wide search buys."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from mlpbench.core.runner.runner import Runner
from mlpbench.methods.method import SearchSpace
from mlpbench.methods.mlp import Size
from mlpbench.methods.smoothing.emphasized import emphasis
from mlpbench.methods.smoothing.grid import GRIDS
from mlpbench.papers.selection import plan
from mlpbench.papers.selection.experiment import Selection
from mlpbench.papers.smoothing.search import SearchScores
from support import runs_of


def test_the_curve_is_the_mean_over_every_subset():
    scores = np.random.default_rng(0).uniform(size=(6, 3, 4))
    means = scores.mean(axis=1)
    curve = SearchScores([Size(n) for n in range(6)], [0.1], scores).selection_curve()
    assert [k for k, *_ in curve] == [1, 2, 4, 6]
    for k, *found in curve:
        winners = [max(subset, key=lambda one: means[one, 0]) for subset in combinations(range(6), k)]
        assert found == pytest.approx(means[winners][:, [0, 2]].mean(axis=0))


def test_the_shuffled_control_has_the_papers_values_of_lambda_on_other_rows():
    target, auxiliary = np.ones((50, 1)), np.linspace(-0.9, 0.9, 50)[:, None]
    kept = (plan.shuffled(target, auxiliary, np.random.default_rng(0), 1, 0.5, 2) - auxiliary) / (target - auxiliary)
    papers = emphasis(target - auxiliary, 1, 0.5, 2)
    assert np.sort(kept, axis=0) == pytest.approx(np.sort(papers, axis=0))
    assert abs(np.corrcoef(kept.T, papers.T)[0, 1]) < 0.3


def test_the_plan_has_each_table_once_and_enough_candidates_for_its_claims():
    study = Selection.planned((), 0)
    assert [one.runs for one in study.sets] == [10] * 3 + [5] * 12
    space = SearchSpace(grid=study.grid)
    counts = {one.name: len(one.settings(space)) for one in plan.controls(study.grid, study.rule_points, study.orders)}
    assert [counts[one.rival] >= one.theirs for one in plan.ACCURACY_HYPOTHESES[2:]] == [True] * 3


def test_a_small_study_repeats_the_sweep_resumes_shows_and_checks(cli, capsys):
    grid = replace(GRIDS["quick"], n_t=(4,), n_st=(4,))
    study = Selection.planned(["ripley", "uci/haberman"], 0).but(grid=grid, rule_points=3, orders=2)
    study = study.but(sets=[one.but(runs=3) for one in study.sets])
    record = study.run_and_save(Runner(), Path("here"))
    assert study.run_and_save(Runner(quiet=False), Path("here")).cells == record.cells
    assert "resuming" in capsys.readouterr().err
    means = {(cell.dataset, cell.method): cell.mean for cell in record.cells}
    gain = means["ripley", "mlp_st"] - means["ripley", "mlp"]
    assert record.series["effects/full-beats-mlp"][0] == ["ripley", pytest.approx(gain, abs=1e-6)]
    swept = cli(
        "sweep", "--dataset", "ripley", "--grid", "quick", "--n-t", 4, "--n-st", 4, "--runs", 3, "--format", "json"
    )
    assert runs_of(swept.json)["ripley", "mlp_st", "accuracy"] == record.cells[1].runs
    assert "7 planned claims" in cli("show", "here", "--figures", "drawn").out
    assert cli("check", "here").code == 0
    cli("reproduce", "selection", "--dataset", "uci/iris").refused("no set of this study")
