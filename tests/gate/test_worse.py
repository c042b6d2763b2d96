"""`check --fail-on worse`, `diff`, and every way in which a gate could be green by mistake."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mlpbench.core.records.record import Cell, Record
from mlpbench.gate.drift import paired_changes
from mlpbench.gate.judgement import Judgement
from support import FIXTURES, ROOT, TINY_SWEEP

RECORD = Path("base/result.json")
MINE = ("--estimator", "mine=mine.py:mine")
TREES = "from sklearn.ensemble import ExtraTreesClassifier\nmine = ExtraTreesClassifier({})\n"
BROKEN = """
from sklearn.dummy import DummyClassifier
class mine(DummyClassifier):
    def fit(self, X, y):
        raise ValueError("broken")
"""
NOISE = [0.4, -0.9, 1.3, 0.2, -0.6, 0.8, -1.1, 0.1]


def record_of(runs, metric="accuracy", experiment="compare", **more):
    """`runs` are by dataset and method."""
    cells = [Cell.of(None, dataset, method, metric, its) for (dataset, method), its in runs.items()]
    return Record(experiment=experiment, settings={"metric": metric}, cells=cells, **more)


def change_of(differences, metric="accuracy", level=80.0, tolerance=0.0, **more):
    old = np.full(len(differences), level)
    records = (record_of({("data", "m"): runs}, metric, **more) for runs in (old, old + differences))
    return paired_changes(*records, tolerance)[0]


def edited(path, how, to="edited.json"):
    record = json.loads(Path(path).read_text())
    how(record)
    Path(to).write_text(json.dumps(record))
    return to


def add_to(record, method, points):
    for cell in record["cells"]:
        if cell["method"] == method:
            cell.update(runs=np.add(cell["runs"], points).tolist(), mean=cell["mean"] + float(np.mean(points)))


@pytest.fixture
def baseline(cli):
    """Of our own cheap methods, on a user's file."""
    shutil.copy(ROOT / "datasets/ionosphere.csv", "data.csv")
    return lambda *more: cli("compare", "data.csv", "--baseline", "majority", "--method", "logistic", *more)


def test_the_interval_is_that_of_a_paired_t_test_at_one_per_cent_a_side():
    differences = np.array(NOISE) - 1
    expected = stats.ttest_1samp(differences, 0).confidence_interval(0.98)
    assert change_of(differences).interval == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("metric", "shift", "verdict"),
    [
        ("accuracy", -2, "worse"),
        ("accuracy", 2, "better"),
        ("accuracy", -0.5, "no change shown"),
        ("rmse", 2, "worse"),
        ("log_loss", -2, "better"),
        ("r2", -2, "worse"),
    ],
)
def test_a_verdict_knows_which_way_is_up(metric, shift, verdict):
    change = change_of(np.array(NOISE) + shift, metric)
    assert (change.verdict, change.fails) == (verdict, verdict == "worse")


def test_with_a_tolerance_a_drop_must_pass_that_size_too():
    assert [change_of(np.array(NOISE) - 2, tolerance=points).fails for points in (1.9, 2.1)] == [True, False]


def test_equal_differences_spread_as_one_test_row_does():
    sizes = {"sizes": {"data": {"rows": 250, "test_rows": [50] * 5}}}
    assert change_of(np.full(5, -2.0), provenance=sizes).estimate.error == pytest.approx(2 / 5**0.5)
    assert change_of(np.full(5, -2.0)).estimate.error == pytest.approx(2 / 5**0.5)  # 78% takes 50 rows


def test_the_level_holds_for_the_whole_check():
    rng, keys = np.random.default_rng(0), [(f"set{one}", method) for one in range(4) for method in "abc"]
    records = [record_of({key: 80 + rng.normal(size=5) for key in keys}, experiment="suite") for _ in range(400)]
    alarms = sum(
        any(one.fails for one in paired_changes(*pair)) for pair in zip(records[::2], records[1::2], strict=True)
    )
    assert alarms <= 6  # two are expected, and 25 without the correction


def test_a_small_drop_on_every_dataset_of_a_suite_shows_in_their_mean():
    rng, keys = np.random.default_rng(0), [(f"set{one}", "m") for one in range(20)]
    old, new = (record_of({key: mean + rng.normal(size=5) for key in keys}, experiment="suite") for mean in (80, 79))
    assert [one.dataset for one in paired_changes(old, new) if one.fails] == ["all datasets"]


@pytest.mark.parametrize("runs", [5, 8])
def test_the_stated_drop_is_caught_four_times_in_five(runs):
    change, rng = change_of(np.array(NOISE[:runs])), np.random.default_rng(0)
    earlier, later = rng.normal(size=(2, 20_000, runs))
    drops = change.smallest_drop / change.estimate.error * stats.sem(earlier, axis=1)
    p = stats.ttest_1samp(later - drops[:, None], 0, axis=1, alternative="less").pvalue
    assert (p < 0.01).mean() == pytest.approx(0.8, abs=0.02)


def test_the_stated_runs_are_the_fewest_that_catch_one_point():
    def with_runs(runs):
        noise = np.resize(NOISE, runs)
        return change_of(noise / noise.std(ddof=1) * np.std(NOISE, ddof=1))

    needed = with_runs(8).runs_for_one_point
    assert with_runs(needed).smallest_drop <= 1 < with_runs(needed - 1).smallest_drop


def test_the_luck_of_a_sweeps_selection_widens_the_interval():
    plain, selected = (change_of(np.array(NOISE), series=series) for series in ({}, {"selection_spread/data/m": [1.0]}))
    assert selected.estimate.error**2 == pytest.approx(plain.estimate.error**2 + 2)


@pytest.mark.parametrize(
    ("metric", "old", "passes", "fails"),
    [
        ("accuracy", 90, 89.6, 89.4),
        ("error", 10, 10.4, 10.6),
        ("r2", 0.86, 0.856, 0.854),
        ("log_loss", 0.29, 0.291, 0.292),
        ("rmse", 0.01, 0.01004, 0.01006),
        ("mae", 50_000, 50_200, 50_300),
    ],
)
def test_the_tolerance_is_in_each_metrics_own_points_and_a_difference_shares_it(metric, old, passes, fails):
    def record(score):
        scores = record_of({("data", "m"): [score]}, metric)
        return scores.but(cells=[*scores.cells, Cell.of(None, "data", "m", "difference", [score - old])])

    assert [len(Judgement(record(old), record(new), tolerance=0.5).failed) for new in (passes, fails)] == [0, 2]


def test_a_reseed_passes_a_regression_fails_and_a_gain_can_be_kept(cli, baseline):
    def check(parameters, *more):
        Path("mine.py").write_text(TREES.format(parameters))
        return cli("check", "base", "--fail-on", "worse", *MINE, *more)

    Path("mine.py").write_text(TREES.format("5, max_depth=2, random_state=0"))
    baseline("--out", "base", *MINE)
    reseeded = check("5, max_depth=2, random_state=1")
    assert (reseeded.code, "would catch a drop of" in reseeded.out, "runs." in reseeded.out) == (0, True, True)
    worse = check("5, min_samples_leaf=200", "--format", "markdown", "--junit", "a.xml")
    assert (worse.code, worse.out.startswith("**FAILED: data.csv mine accuracy got worse")) == (1, True)
    assert "min_samples_leaf 1 -" in worse.out
    assert ("fixes its random_state" in reseeded.out, "random_state 0 -> 1" in reseeded.out) == (True, True)
    assert "worse" in next(ElementTree.parse("a.xml").iter("failure")).text
    better = check("20", "--format", "json").json
    assert (better["scores"][-1]["verdict"], "--update would keep" in better["summary"]) == ("better", True)
    assert check("20", "--update").out.startswith("Updated")
    assert check("20").out == "OK: every score is the same as in the record, in every run.\n"


def test_no_baseline_takes_in_a_failure_and_no_check_passes_with_one(cli, baseline):
    Path("mine.py").write_text(TREES.format(2))
    baseline("--out", "base", "--runs", 5, *MINE)
    before = RECORD.read_bytes()
    Path("mine.py").write_text(BROKEN)
    outcome = cli("check", "base", *MINE, "--update")
    assert (outcome.code, "--update" in outcome.out, "broken" in outcome.out) == (1, False, True)
    assert RECORD.read_bytes() == before
    baseline("--out", "crashed", "--runs", 5, *MINE)
    assert cli("check", "crashed", *MINE, "--fail-on", "worse").code == 1
    assert cli("diff", "crashed", "crashed", "--tolerance", 100).code == 1
    assert "when the record was made" in cli("diff", "crashed", "base").out


def test_update_loses_no_score(cli, baseline):
    baseline("--out", "base")
    lost = edited(RECORD, lambda record: record["cells"].append(record["cells"][0] | {"method": "svm"}))
    assert cli("check", lost, "--update").code == 1
    assert "svm" in Path(lost).read_text()


def test_what_cannot_be_judged_exits_2_and_the_junit_report_says_so(cli, baseline):
    baseline("--out", "base", "--runs", 4)
    Path("mine.py").write_text(TREES.format(2))
    empty = edited(RECORD, lambda record: record.update(cells=[]))
    for arguments, said in [
        (("base", "--fail-on", "worse"), "5 runs"),
        ((empty,), "no scores"),
        (("base", *MINE), "'mine'"),
        (("absent.json",), "absent.json"),
        (("base", "--tolerance", "much"), "much"),
        (("base", "--misspelt"), "--misspelt"),
        ((FIXTURES / "format-1/claims.json", "--fail-on", "worse"), "claims"),
    ]:
        assert cli("check", "base", "--junit", "a.xml").code == 0
        cli("check", *arguments, "--junit", "a.xml").refused(said)
        assert said in next(ElementTree.parse("a.xml").iter("error")).text


@pytest.mark.parametrize("command", [("check", "base"), ("diff", "base", "base")])
@pytest.mark.parametrize("file", [RECORD, Path("data.csv")])
def test_the_junit_report_replaces_neither_the_record_nor_its_data(cli, baseline, command, file):
    baseline("--out", "base")
    before = file.read_bytes()
    cli(*command, "--junit", file).refused("not overwritten")
    assert file.read_bytes() == before


def test_a_sweep_of_a_file_that_is_gone_says_where_it_reads(cli, monkeypatch):
    shutil.copy(ROOT / "datasets/ionosphere.csv", "data.csv")
    cli(*TINY_SWEEP, "--dataset", "data.csv", "--max-epochs", 5, "--out", "base")
    monkeypatch.chdir("base")
    assert "original folder" in cli("check", ".").err


def test_a_sweeps_omniscient_pick_never_decides_but_its_summary_is_checked(cli):
    cli(*TINY_SWEEP, "--runs", 5, "--max-epochs", 20, "--out", "base")
    for method, code in (("mlp_st_omniscient", 0), ("mlp_st", 1)):
        better = edited(RECORD, lambda record, method=method: add_to(record, method, 30))
        assert cli("check", better, "--fail-on", "worse").code == code
    outcome = cli("check", edited(RECORD, lambda record: record["sweeps"][0]["top"][1].update(test_accuracy=1)))
    assert (outcome.code, "sweep ripley: top.1.test_accuracy" in outcome.out) == (1, True)


def test_a_ranking_is_checked(cli):
    cli("suite", "uci/iris", "uci/wine", "--baseline", "logistic", "--method", "majority", "--out", "base")
    outcome = cli("check", edited(RECORD, lambda record: record["ranking"]["mean_ranks"].update(logistic=7)))
    assert (outcome.code, "ranking: mean_ranks.logistic" in outcome.out) == (1, True)


def test_in_table_1_a_rise_of_the_error_is_worse_and_the_worst_comes_first(cli):
    def worsen(record):
        add_to(record, "edr", np.resize(NOISE, 10) - 3)
        add_to(record, "init/vote", np.resize(NOISE, 10) + 9)
        add_to(record, "mlp", np.resize(NOISE, 10) + 9)

    table = ROOT / "results/table1/result.json"
    outcome = cli("diff", table, edited(table, worsen), "--fail-on", "worse", "--format", "json")
    found = [(one["method"], one["verdict"]) for one in json.loads(outcome.out)["scores"] if one["moved"]]
    assert (outcome.code, found) == (1, [("init/vote", "worse")] * 2 + [("edr", "worse")] * 3 + [("mlp", "better")] * 3)


@pytest.mark.parametrize(
    ("options", "said"),
    [(("--seed", 1), "seed"), (("--runs", 6), "runs"), (("--folds", 10), "folds"), (("--metric", "auc"), "metric")],
)
def test_diff_refuses_records_whose_runs_are_no_pairs(cli, baseline, options, said):
    baseline("--out", "base")
    baseline("--out", "other", *options)
    cli("diff", "base", "other").refused(said)


def test_diff_refuses_other_data_and_only_lists_other_versions(cli, baseline):
    baseline("--out", "base")

    def upgrade(record):
        record["provenance"]["versions"]["scikit-learn"] = "99"
        add_to(record, "logistic", np.resize(NOISE, 10))

    outcome = cli("diff", "base", edited(RECORD, upgrade), "--fail-on", "worse")
    assert (outcome.code, "-> 99" in outcome.out, "why its logistic moved" in outcome.out) == (0, True, True)
    pd.read_csv("data.csv").iloc[1:].to_csv("data.csv", index=False)
    baseline("--out", "other")
    cli("diff", "base", "other").refused("the data of 'data.csv'")
    assert cli("check", "base", "--fail-on", "worse").code == 1


def test_an_earlier_recipe_of_the_quick_committee_is_left_unchecked(cli, baseline):
    baseline("--out", "base", "--runs", 2, "--method", "auto_committee_quick")

    def age(record):
        record["settings"]["recipe"] = 2
        add_to(record, "auto_committee_quick", 1)

    outcome = cli("check", edited(RECORD, age))
    assert (outcome.code, "earlier recipe of auto_committee_quick" in outcome.out) == (0, True)
