"""Stored scores, the answer about one's own method, and a record judged anew."""

import json
import re
import runpy
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.naive_bayes import GaussianNB

import mlpbench
from mlpbench.auto_committee.method import AUTO_COMMITTEES
from mlpbench.auto_committee.recipe import RECIPES, NetKind, TreeKind
from mlpbench.benchmark.output.plots import frontier, suite_figures
from mlpbench.benchmark.stored import files
from mlpbench.benchmark.stored.files import PEERS
from mlpbench.core.metrics import CLASSIFICATION
from mlpbench.core.runner.runner import Runner
from mlpbench.core.stats.intervals import holm
from mlpbench.data.datasets.collections import collections
from mlpbench.experiments.registry import experiment_of
from mlpbench.registry import default_names, family_of
from mlpbench.report.plot_style import label_points
from support import FIXTURES, OWN_ESTIMATORS, ROOT, runs_of, spawn

JSON = ("--format", "json")
ALONE = ("--method", "logistic", "--baseline", "logistic")
OURS = list(dict.fromkeys(map(family_of, default_names(CLASSIFICATION))))


@pytest.fixture(scope="module")
def mine():
    """A run of one's own estimator beside everything that is stored."""
    return mlpbench.suite("uci-small", stored=True, estimators={"mine": GaussianNB(var_smoothing=0.1)}, jobs=1)


@pytest.mark.parametrize(
    ("datasets", "families"),
    [
        # scikit-learn's trees may change with its version.
        (["uci/hepatitis", "uci/wine"], [name for name in OURS if name not in ("forest", "boosting", "logistic")]),
        (["medium/blood-transfusion"], ["init", "auto_committee"]),
        (["medium/seismic-bumps"], ["auto_committee", "auto_committee_quick"]),
        (["medium/fish-toxicity"], ["init", "auto_committee", "auto_committee_quick", "mean"]),
    ],
)
def test_a_slice_of_the_stored_scores_is_what_training_gives(datasets, families):
    trained, taken = (mlpbench.suite(datasets, methods=families, stored=flag) for flag in (False, True))
    assert set(taken.provenance["stored"]) >= set(trained.methods)
    cells = {cell.name: cell for cell in taken.cells}
    for cell in trained.cells:
        theirs = cells[cell.name]
        assert (cell.params, cell.verdict) == (theirs.params, theirs.verdict)
        assert [*cell.runs, *(cell.interval or ())] == pytest.approx([*theirs.runs, *(theirs.interval or ())], 1e-9)
    assert trained.series.keys() <= taken.series.keys()


def each_net(**changes):
    kinds = RECIPES[CLASSIFICATION].kinds
    return {"kinds": tuple(kind._replace(**changes) if isinstance(kind, NetKind) else kind for kind in kinds)}


def without(sort):
    return {"kinds": tuple(kind for kind in RECIPES[CLASSIFICATION].kinds if not isinstance(kind, sort))}


@pytest.mark.parametrize(
    "changes",
    [
        {"blends": False},
        {"refits": 1},
        each_net(swaps=0.0),
        each_net(view="scaled"),
        without(TreeKind),
        without(NetKind),
    ],
    ids=["weighting", "refits", "swaps", "ramps", "trees", "nets"],
)
def test_the_slice_moves_when_the_strong_committee_loses_an_ingredient(cli, monkeypatch, changes):
    monkeypatch.setattr(AUTO_COMMITTEES["full", CLASSIFICATION], "recipe", replace(RECIPES[CLASSIFICATION], **changes))
    command = ("suite", "uci/hepatitis", "--method", "auto_committee", "--baseline", "auto_committee", *JSON)
    trained, taken = (runs_of(cli(*command, *more).json) for more in ((), ("--stored",)))
    key = ("uci/hepatitis", "auto_committee", "log_loss")
    assert trained[key] != pytest.approx(taken[key], rel=1e-4)


@pytest.mark.parametrize("collection", ["uci", "medium-classification", "medium-regression"])
def test_every_default_method_and_peer_is_stored_and_is_the_committed_leaderboard(collection):
    record = mlpbench.read_record(ROOT / "results" / collection.replace("uci", "suite"))
    suite = experiment_of(record)
    assert not any(benchmark.suited for benchmark in suite.benchmarks())
    assert suite.peers == list(PEERS)[: 3 if collection == "uci" else None]
    for new, old in zip(mlpbench.suite(collection, stored=True).cells, record.cells, strict=True):
        assert new.but(interval=None) == old.but(interval=None)
        # To seven digits, as `check` holds them: the last ones of t move with SciPy's version.
        assert (new.interval or ()) == pytest.approx(old.interval or (), rel=1e-7)


def test_a_stored_run_compiles_nothing_imports_no_peer_and_passes_check(cli, tmp_path):
    Path("mine.py").write_text(OWN_ESTIMATORS)
    for peer in ("catboost", "lightgbm"):
        Path(f"{peer}.py").write_text("raise SystemExit(9)")
    own = ("--estimator", "mine=mine.py:Nearest", "--jobs", 1)
    done = spawn(
        "suite", "uci/iris", "uci/wine", "--stored", *own, "--out", "here", NUMBA_CACHE_DIR=str(tmp_path / "k")
    )
    assert (done.code, list(tmp_path.rglob("*.kernel"))) == (0, [])
    assert re.search(
        r"Stored, and not trained here: .*lightgbm [\d.]+.* not in predictions", " ".join(done.out.split())
    )
    assert set(pd.read_csv("here/uci-iris/predictions.csv.gz").method) == {"mine"}
    record = json.loads(Path("here/result.json").read_text())
    assert record["provenance"]["stored"]["catboost"][0]["datasets"] == ["uci/iris", "uci/wine"]
    next(cell for cell in record["cells"] if cell["method"] == "catboost")["runs"][0] -= 1
    Path("changed.json").write_text(json.dumps(record))
    assert (cli("check", "here", *own).code, cli("check", "changed.json", *own).code) == (0, 1)


@pytest.mark.parametrize(
    ("options", "why", "is_stored"),
    [
        (("--seed", 1), "--seed 0, and this run has 1", set()),
        (("--folds", 3), "--folds 5, and this run has 3", set()),
        (("--repeats", 2), "runs 5, and this run has 10", set()),
        (("--hidden", 3), "--hidden 4,8,16, and this run has 3", {"logistic", *PEERS}),
        (("--max-epochs", 5), "--max-epochs 800, and this run has 5", {"logistic", *PEERS}),
        (("--task", "regression", "--method", "mean"), "of another task", set()),
    ],
)
def test_scores_that_do_not_match_are_not_taken_and_it_says_why(cli, options, why, is_stored):
    outcome = cli("suite", "uci/wine", "--stored", "--method", "logistic", *options, *JSON)
    assert set(outcome.json["provenance"]["stored"]) == is_stored
    assert why in outcome.err
    assert any(why in note for note in outcome.json["notes"]["suite"])


def test_ones_own_table_is_trained_beside_stored_sets_and_then_has_no_peers(cli):
    record = cli("suite", "uci/iris", FIXTURES / "pets.csv", "--stored", *ALONE, *JSON).json
    assert {name: its[0]["datasets"] for name, its in record["provenance"]["stored"].items()} == {
        "logistic": ["uci/iris"]
    }
    assert record["ranking"]["datasets"] == 2


def test_a_peer_can_be_named_but_only_with_stored_scores_that_cover_the_sets(cli):
    record = cli("suite", "uci/iris", "--stored", "--baseline", "catboost", "--method", "lightgbm", *JSON).json
    assert set(record["methods"]) == set(record["ranking"]["mean_ranks"]) == {"catboost", "lightgbm"}
    cli("suite", "uci/iris", "--baseline", "catboost").refused("--stored")
    cli("compare", "uci/iris", "--method", "catboost").refused("suite --stored")
    cli("suite", "uci/iris", "uci/car", "--stored", "--method", "lightgbm_tuned").refused("uci/car")


def test_a_label_shadows_a_peer():
    record = mlpbench.suite("uci/iris", stored=True, methods=[], estimators={"catboost": GaussianNB()}, jobs=1)
    assert set(record.provenance["stored"]) == {"mlp", *list(PEERS)[1:]}
    assert record.methods["catboost"].fixed["estimator"] == "GaussianNB"


def test_one_methods_scores_are_renewed_alone(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(files, "FOLDER", tmp_path)
    options = {"methods": ["majority"], "baseline": "logistic", "seed": 7}
    record = mlpbench.suite("uci/iris", **options)
    rebuild = runpy.run_path(Path(__file__).parents[2] / "bench" / "peers" / "rebuild.py")
    for renew in ("renew_scores", "renew_times"):
        rebuild[renew](experiment_of(record), ["logistic"], Runner(), tmp_path / renew)
    assert "the first fold's accuracy is the stored one on 1 of 1 sets" in capsys.readouterr().out
    again = mlpbench.suite("uci/iris", stored=True, **options)
    assert ([path.name for path in tmp_path.glob("*.json")], again.cells) == (["logistic.json"], record.cells)
    assert list(again.provenance["stored"]) == ["logistic"]


def test_the_answer_is_about_ones_own_method_with_holm_over_its_own_pairs(mine):
    ranking, text = mine.ranking, mlpbench.format_record(mine)
    place = list(ranking.mean_ranks).index("mine") + 1
    assert text.startswith(f"mine takes place {place} of 17 on accuracy across 26 datasets: it ")
    assert re.search(r"^mine \* ", text, re.MULTILINE)
    own = ranking.own_pairs["mine"]
    assert [pair.p_holm for pair in own] == holm([ranking.pair("mine", pair.b).p for pair in own])
    (strongest,) = (pair for pair in own if pair.b == "auto_committee")
    assert (len(own), strongest.wins < strongest.losses, strongest.difference < 0) == (16, True, True)
    assert re.search(r"^auto_committee .* loses to$", text, re.MULTILINE)


def test_latex_has_one_table_of_datasets_by_methods_with_the_best_in_bold(mine):
    rows = [line.split(" & ") for line in mlpbench.format_record(mine, "latex").splitlines() if line.startswith("uci/")]
    assert [row[0] for row in rows] == collections()["uci-small"].names
    for _, *cells in rows:
        means = np.array([float(re.search(r"[\d.]+(?= \$\\pm\$)", cell)[0]) for cell in cells])
        assert len(means) == 17
        assert set(means[["textbf" in cell for cell in cells]]) == {means.max()}


def any_overlap(texts):
    return any(a.overlaps(b) for a, b in combinations([text.get_window_extent() for text in texts], 2))


@pytest.mark.parametrize("seconds", [0.0075, 316])  # each squeezes the stored methods into a crowd
def test_no_label_in_the_plot_of_time_covers_another(mine, seconds):
    times = {dataset: its | {"mine": seconds} for dataset, its in mine.provenance["cpu_seconds"].items()}
    record = mine.model_copy(update={"provenance": mine.provenance | {"cpu_seconds": times}})
    figure = suite_figures(record)["score-time"]
    figure.draw_without_rendering()
    (panel,) = figure.axes
    low, high = panel.get_xlim()
    indicators = [tick for tick in panel.get_xticklabels(which="both") if low <= tick.get_position()[0] <= high]
    texts = [text for text in (*panel.texts, *indicators) if text.get_text()]
    assert {text.get_text() for text in texts} > set(mine.ranking.mean_ranks)
    assert not any_overlap(texts)


@pytest.mark.parametrize(("middle", "spread"), [(0.5, 0), (0.5, 0.05), (0.97, 0.01)])
def test_labels_in_a_crowd_find_free_places_inside_the_frame(middle, spread):
    panel = Figure((8, 5)).add_subplot(xlim=(0, 1), ylim=(0, 1))
    crowd = np.random.default_rng(0).normal(middle, spread, (25, 2))
    label_points(panel, {f"method_{number}": tuple(point) for number, point in enumerate(crowd)}, [], fontsize=9)
    labels = [text for text in panel.texts if text.get_text()]
    assert len(labels) == len(crowd) and not any_overlap(labels)
    assert all(panel.bbox.count_contains(label.get_window_extent().corners()) == 4 for label in labels)


def test_the_frontier_holds_what_no_quicker_method_equals():
    assert frontier([(3, 5), (1, 2), (2, 1), (4, 5), (1, 1)], direction=1) == [(1, 2), (3, 5)]


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("suite uci-small --stored", "--baseline catboost --metric log_loss"),
        ("suite medium-regression --stored", "--metric r2"),
        ("suite medium/steel-plates medium/coil2000 --stored", "--metric accuracy --baseline forest"),
        ("compare uci/iris --method logistic --method mlp --runs 3", "--baseline logistic"),
    ],
)
def test_show_judges_a_record_as_a_run_with_those_options_would(cli, command, change):
    before = cli(*command.split(), "--out", "here", *JSON).json
    shown = cli("show", "here", *change.split(), *JSON).json
    run = cli(*command.split(), *change.split(), "--out", "here", *JSON).json
    assert before["cells"] != shown["cells"] == run["cells"]
    assert shown.get("ranking") == run.get("ranking")


def test_show_refuses_what_a_record_cannot_give(cli):
    cli("show", ROOT / "results/table1", "--metric", "auc").refused("compare or suite")
    cli("show", ROOT / "results/suite", "--baseline", "svm").refused("no such method", "forest")
    cli("show", ROOT / "results/suite", "--metric", "average_precision").refused("lacks it", "log_loss")
    assert cli("compare", "ripley", *ALONE, "--runs", 2, "--out", "here").code == 0
    cli("show", "here", "--metric", "auc").refused("fixed test rows")
