"""A user's target rules, combination rules and estimators, in the papers' tables, sweeps, `compare` and `suite`."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlpbench
from mlpbench.benchmark.outside.code import OutsideCode
from mlpbench.benchmark.outside.importing import Given
from mlpbench.core.runner.runner import Runner
from mlpbench.papers.committees.protocol import DigitSplit
from mlpbench.papers.request import Request
from support import TINY_SWEEP, runs_of

MINE = """\
import numpy as np
def same(target, auxiliary):
    print("chatter")
    return target
def blend(target, auxiliary, share, how="a"):
    return (1 - share) * target + share * auxiliary
def raises(target, auxiliary, T=0):
    soft = target.copy()
    return soft * (1 / T)
def flat(target, auxiliary):
    return target.ravel()
def unbounded(target, auxiliary):
    return np.full_like(target, np.nan)
def mean(p):
    return p.mean(axis=0)
def per_member(p):
    return p
"""
LABEL = "<b>&$x_"
SHORT = ("--max-epochs", 20, "--format", "json", "--out", "here")


@pytest.fixture(autouse=True)
def own_file():
    Path("mine.py").write_text(MINE)


def test_in_a_sweep_the_papers_rule_equals_mlp_st_and_an_idle_one_the_control(cli):
    rules = ("--rule", "mine=mlpbench:emphasized_smoothing", "--rule", "same=mine.py:same")
    axes = ("--axis", "mine.alpha2=2,0.1", "--axis", "mine.mu=0.3,1", "--axis", "mine.alpha1=0.1,2")
    record = cli(*TINY_SWEEP, *rules, *axes, "--learning-rate", "0.01,0.001", *SHORT).json
    table = pd.read_csv("here/sweep.csv.gz")
    mine, papers, same, control = (
        table[table.method == method].drop(columns="method").reset_index(drop=True)
        for method in ("mine", "mlp_st", "same", "mlp_continued")
    )
    assert (len(mine), set(control.learning_rate)) == (128, {0.001, 0.01})
    pd.testing.assert_frame_equal(mine, papers, check_exact=True)
    pd.testing.assert_frame_equal(same.drop(columns="n_t"), control.drop(columns="n_t"), check_exact=True)
    judged = {
        one["method"]: (one["control"], one["candidates"], one["control_candidates"]) for one in record["controls"]
    }
    assert judged == {name: ("mlp_continued", count, 8) for name, count in (("mine", 64), ("same", 8), ("mlp_st", 64))}
    assert record["sweeps"][1]["top"] == record["sweeps"][0]["top"]
    for name in ("learning-curves", "selection", "mine-parameters", "same-learning-curves"):
        assert Path(f"here/grid-ripley-{name}.png").exists()
    assert cli("check", "here", *rules).code == 0
    cli("check", "here", *rules[:2]).refused("--rule same=")


def test_a_rate_on_the_axis_gives_the_nets_of_that_rate_alone(cli):
    cli(*TINY_SWEEP, "--learning-rate", "0.001,0.01", *SHORT)
    cli(*TINY_SWEEP, "--learning-rate", "0.01", *SHORT[:-1], "alone")
    both, alone = (pd.read_csv(f"{folder}/sweep.csv.gz") for folder in ("here", "alone"))
    pd.testing.assert_frame_equal(both[both.learning_rate == 0.01][alone.columns].reset_index(drop=True), alone)


def test_table_1_leads_with_a_users_methods_whose_labels_stay_text(cli):
    own = ("--rule", f"{LABEL}=mine.py:blend", "--estimator", "bayes=sklearn.naive_bayes:GaussianNB")
    axes = ("--axis", "share=0", "--axis", "how=x,=y")
    command = ("reproduce", "table1", "--dataset", "ripley", "--runs", 3, *own, *axes, "--out", "here")
    printed = " ".join(cli(*command).out.split())
    assert printed.startswith(f"Against its control, continued training, {LABEL} cannot be told from it")
    assert (
        "0.00 points [0.00, 0.00]. It tried 2 settings, and the control 1. Against its control, MLP, bayes" in printed
    )
    record = json.loads(Path("here/result.json").read_text())
    assert record["settings"]["rules"][LABEL]["axes"] == {"share": [0], "how": ["=y", "x"]}
    assert {"n_st": 8, "n_t": 12, "activation": "tanh"}.items() <= record["cells"][4]["params"].items()
    assert r"$<$b$>$\&\$x\_" in cli("show", "here", "--format", "latex").out
    assert "<b>" not in cli("show", "here", "--format", "html").out
    assert "Bayes rule" not in cli("show", "here", "--detail").out
    assert cli("check", "here", *own).code == 0


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--rule", "m=mine.py:raises"), ("mine.py, line 9", "ZeroDivisionError")),
        (("--rule", "m=mine.py:raises", "--axis", "T=0,1"), ("line 9", "T=0")),
        (("--rule", "m=mine.py:flat"), ("line 10", "shape")),
        (("--rule", "m=mine.py:unbounded"), ("line 12", "NaN")),
        (("--rule", "m=mine.py:same", "--axis", "T=1"), ("line 2", "no parameter 'T'")),
        (("--rule", "m=mine.py:blend"), ("line 5", "share")),
        (("--rule", "m=mine.py:blend", "--axis", "share=nan"), ("finite",)),
        (("--rule", "m=mine.py:blend", "--axis", "other.share=1"), ("LABEL.NAME",)),
        (("--rule", "mlp_st=mine.py:same"), ("taken",)),
        (("--rule", "m=mine.py:np"), ("must be a function",)),
        (("--combine", "m=mine.py:per_member"), ("line 16", "shape")),
        (("--combine", "vote=mine.py:mean"), ("taken",)),
    ],
)
@pytest.mark.parametrize("command", [("reproduce", "table1"), ("compare", "uci/iris", "--max-epochs", 5)], ids=str)
def test_a_mistake_gets_one_line_before_the_long_work(cli, monkeypatch, command, options, said):
    monkeypatch.setattr(Runner, "each", lambda *_, **__: pytest.fail("it trained"))
    cli(*command, *options).refused(*said)


def test_a_rule_of_a_paper_that_is_not_run_is_refused(cli):
    cli("reproduce", "table1", "--paper", "committees", "--rule", "m=mine.py:same").refused("smoothing paper")
    cli("reproduce", "claims", "--combine", "m=mine.py:mean").refused("table1")


def test_a_sweeps_rule_trains_again_unless_it_is_resumed(cli):
    Path("mine.py").write_text("def scaled(target, auxiliary):\n    return target * int(open('sign').read())")

    def score(sign, *more):
        Path("sign").write_text(sign)
        record = cli(*TINY_SWEEP, "--rule", "m=mine.py:scaled", "--learning-rate", 0.1, *SHORT, *more).json
        return max(runs_of(record)["ripley", "m", "accuracy"]) > 70

    assert [score("1"), score("-1"), score("1", "--resume")] == [True, False, False]


def test_on_the_digits_a_rule_gets_the_built_in_rules_members_and_every_row():
    seen = set()

    def stacked(p, validation_p, validation_y):
        seen.add((p.shape[1], validation_p.shape[1], len(validation_y)))
        return p.mean(axis=0)

    def of_three(p):
        return np.sort(p, axis=0)[1:-1].mean(axis=0)

    code = OutsideCode.of(combinations=[Given("stacked", stacked), Given("trimmed", of_three)])
    request, runner = Request(datasets=["nist"], runs=2, code=code), Runner()
    table, figures = request.table1(), request.figures()
    small = table.committees[0].but(split=DigitSplit(train=300, validation=200, easy=100), hidden=8)
    record = table.but(committees=[small]).run(runner)
    runs = {(cell.dataset, cell.method): cell.runs for cell in record.cells if cell.metric == "error"}
    assert all(its == runs[name, method.replace("stacked", "probability")] for (name, method), its in runs.items())
    assert {(100, 200, 200), (34_051, 200, 200)} <= seen
    assert mlpbench.format_record(record).startswith("Against its control, the probability average, stacked cannot")
    with pytest.warns(RuntimeWarning, match="empty"):
        series = figures.but(committees=[small], runs=1).run(runner).series
    assert series["size/nist/codes/stacked"] == series["size/nist/codes"]
    assert series["rejection/nist/stacked"] == series["rejection/nist/probability"]
    assert [error is None for error in series["size/nist/init/trimmed"][:3]] == [True, True, False]


def test_compare_adds_the_controls_and_draws_the_committee_papers_figures(cli):
    own = ("--rule", "same=mine.py:same", "--combine", "mean=mine.py:mean")
    record = cli("compare", "uci/iris", "--method", "ncl/mean", *own, "--members", 3, "--folds", 3, *SHORT).json
    runs, series = runs_of(record), record["series"]
    assert runs["uci/iris", "same", "log_loss"] == runs["uci/iris", "mlp_continued", "log_loss"]
    assert runs["uci/iris", "ncl/mean", "log_loss"] == runs["uci/iris", "ncl/probability", "log_loss"]
    error = 100 - np.mean(runs["uci/iris", "ncl/mean", "accuracy"])
    assert series["size/ncl/mean"][-1] == [3, pytest.approx(error, abs=1e-3)]
    assert series["rejection/ncl/mean"][0] == [0, pytest.approx(error, abs=1e-3)]
    assert (Path("here/rejection.png").exists(), Path("here/committee-size.png").exists()) == (True, True)
    printed = " ".join(cli("show", "here", "--metric", "log_loss").out.split())
    assert printed.startswith("Against its control, mlp_continued, same cannot be told from it: its log-loss")
    assert "plain protocol, for at most 20 epochs and with no patience" in printed
    assert cli("check", "here", *own).code == 0


def test_a_suite_in_python_takes_the_same_and_marks_the_differences_that_are_shown():
    def flipped(target, auxiliary, X, rng, sign):
        assert len(X) == len(target)
        return sign * target + 0.01 * rng.normal(size=target.shape)

    own = {"rules": {"flipped": flipped}, "axes": {"sign": [-1]}, "combine": {"worst": lambda p: -p.mean(axis=0)}}
    record = mlpbench.suite(["uci/iris", "uci/wine"], methods=["mlp"], max_epochs=30, hidden=4, **own)
    assert [one.verdict for one in record.controls if one.method == "init/worst"] == ["hurts"] * 2
    assert "Against its control, init/probability, init/worst hurts" in " ".join(mlpbench.format_record(record).split())
    assert mlpbench.format_record(record, "latex").count("bigtriangledown") >= 3


def test_the_classifiers_take_the_same_functions():
    data, seen = mlpbench.load_dataset("ripley"), []

    def noting(target, auxiliary, X):
        seen.append(X.shape)
        return target

    mlpbench.SoftTargetClassifier(noting, max_epochs=5).fit(data.X_train, data.y_train)
    assert seen == [(200, 2)]
    committee = mlpbench.CommitteeClassifier(rule="product", max_epochs=20).fit(data.X_train, data.y_train)
    expected, p = committee.predict_proba(data.X_test), committee.member_probabilities(data.X_test)
    assert p.prod(axis=0) / p.prod(axis=0).sum(axis=1, keepdims=True) == pytest.approx(expected)
    committee = pickle.loads(pickle.dumps(committee))
    committee.set_params(rule=lambda p, validation_y: np.log(p).sum(axis=0) - len(validation_y))
    assert committee.predict_proba(data.X_test) == pytest.approx(expected)
    with pytest.raises(mlpbench.InputError, match="no code"):
        mlpbench.save_model(committee, "m")


def test_a_sweep_takes_many_classes_and_groups_and_names_its_doubts(cli):
    def swept(dataset, *more):
        return " ".join(cli(*TINY_SWEEP, "--dataset", dataset, "--max-epochs", 10, *more).out.split())

    assert "The epoch limit of 10 cut training short" in swept("uci/iris")
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.repeat(np.arange(40), 8))
    table = pd.DataFrame(rng.normal(size=(40, 6))[patients] + rng.normal(0, 0.01, (320, 6))).add_prefix("x")
    table.assign(patient=[f"p{one}" for one in patients], y=np.where(patients < 3, "a", "b")).to_csv(
        "d.csv", index=False
    )
    printed = swept("d.csv")
    assert ("only answers the commonest class" in printed, "pass --group patient" in printed) == (True, True)
    cli(*TINY_SWEEP, "--dataset", "d.csv", "--group", "patient", *SHORT)
    assert mlpbench.read_record("here").settings["file"]["group"] == "patient"


def test_digits_and_arrays_get_a_message_that_fits(cli):
    cli("compare", "nist-1992").refused("reproduce table1")
    np.savez("images.npz", x=np.eye(3))
    cli("compare", "images.npz").refused("arrays", "mlpbench.compare")
