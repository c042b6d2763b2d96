"""Many rows go through kernels and threads, and get the very answers that each would get alone."""

import numpy as np
import pytest

from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor, InputError, load_model
from mlpbench.auto_committee import committee, method
from mlpbench.auto_committee.net_training import fit_view
from mlpbench.auto_committee.recipe import ramps_of
from mlpbench.models import trained_model
from support import FIXTURES


def in_numpy(fitted, x, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(committee, "FEW_ROWS_ONCE_LOADED", len(x))
        return fitted.scores(x)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_kernels_give_numpys_bits(classes, monkeypatch):
    rng = np.random.default_rng(classes)
    X = np.column_stack([rng.normal(size=400), rng.integers(2, size=400), rng.integers(9, size=400)])
    y = np.sin(2 * X[:, 0]) + X[:, 1] * (X[:, 2] > 4) + rng.normal(0, 0.2, 400)
    estimator = AutoCommitteeClassifier() if classes else AutoCommitteeRegressor()
    fitted = estimator.fit(X, np.digitize(y, [0, 1][: classes - 1]) if classes else y)
    # The training rows stand on the ramps' very edges, and the others also far beyond them.
    x = fitted.encoder_(np.vstack([X, rng.standard_cauchy((700, 3)) * 3]))
    assert any(group.view.plain_count < len(group.view.sources) for group in fitted.committee_.net_groups)
    np.testing.assert_array_equal(fitted.committee_.scores(x), in_numpy(fitted.committee_, x, monkeypatch))


@pytest.mark.parametrize("name", ["flats", "orchards", "parcels"])
def test_so_do_those_of_a_released_model(name, monkeypatch):
    import numba  # noqa: F401  (once it is loaded, a few rows are enough for the kernels)

    model = load_model(FIXTURES / f"format-3/models/auto-{name}.model")
    x = np.abs(np.random.default_rng(0).normal(size=(100, model.encoder.width))).astype(np.float32)
    np.testing.assert_array_equal(model.predictor.scores(x), in_numpy(model.predictor, x, monkeypatch))


def test_threads_change_no_answer(monkeypatch):
    X = np.random.default_rng(0).normal(size=(300, 2))
    fitted = AutoCommitteeRegressor(effort="quick").fit(X, X.sum(axis=1) ** 2)
    together = fitted.predict(X)
    monkeypatch.setattr(trained_model, "CHUNK_ROWS", 23)
    np.testing.assert_array_equal(fitted.set_params(n_jobs=3).predict(X), together)


def test_ten_times_the_columns_have_at_most_four_times_the_inputs_of_a_net():
    rng = np.random.default_rng(0)
    narrow, wide = (len(fit_view(rng.normal(size=(200, n)), ramps_of("fine", n)).sources) for n in (30, 300))
    assert narrow < wide <= 4 * narrow


def test_effort_is_quick_or_full_and_only_for_the_strong_committee(cli):
    pets = FIXTURES / "pets.csv"
    assert (
        cli("train", pets, "--out", "m", "--effort", "quick", "--format", "json").json["method"]
        == "auto_committee_quick"
    )
    cli("train", pets, "--out", "m", "--effort", "quick", "--method", "mlp").refused("--effort")
    with pytest.raises(InputError, match="effort must be"):
        AutoCommitteeRegressor(effort="fast").fit([[0], [1], [2]], [0.5, 1, 3])


@pytest.mark.parametrize("estimator", [AutoCommitteeClassifier, AutoCommitteeRegressor])
def test_on_a_long_table_the_quick_committee_is_the_mean_of_its_folds_members(monkeypatch, estimator):
    x = np.random.default_rng(0).normal(size=(2000, 3))
    y = x[:, 0] * x[:, 1] + x[:, 2]
    y = y > 0 if estimator is AutoCommitteeClassifier else y
    monkeypatch.setattr(method, "LONG", 1000)
    short, long = (estimator(effort="quick").fit(x[:rows], y[:rows]) for rows in (1000, 1001))
    assert [len(one.committee_.net_groups[0].nets[0].first) for one in (short, long)] == [1, 2]
    assert long.score(x[1001:], y[1001:]) > 0.85
    if estimator is AutoCommitteeRegressor:  # a sum in place of the mean would double it
        assert long.predict(x).std() == pytest.approx(y.std(), rel=0.15)


@pytest.mark.parametrize(
    ("rows", "columns", "classes", "has_few"),
    [(1500, 64, 2, True), (1499, 4, 2, False), (1500, 65, 2, False), (1500, 4, 3, False)],
)
def test_two_classes_get_few_quick_trees_unless_the_table_is_small_or_wide(rows, columns, classes, has_few):
    x = np.random.default_rng(0).normal(size=(rows + 500, columns))
    y = (x[:, :4] > 0.3).sum(axis=1).clip(1, classes)  # which trees go on learning for long
    fitted = AutoCommitteeClassifier(effort="quick").fit(x[:rows], y[:rows])
    assert (len(fitted.committee_.trees.roots) <= 48) == has_few
    assert fitted.score(x[rows:], y[rows:]) > 0.8
