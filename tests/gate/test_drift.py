import pytest

from mlpbench.core.records.record import Cell, Claim, Evidence, Record
from mlpbench.gate.judgement import Judgement


def record_of(cells=(), claims=()):
    return Record(experiment="compare", provenance={"data": {}}, cells=list(cells), claims=list(claims))


def drifted(old, new):
    return [comparison.name for comparison in Judgement(old, new).failed]


def moves(metric, before, after):
    return bool(drifted(*(record_of([Cell.of(None, "data", "mlp", metric, [score])]) for score in (before, after))))


@pytest.mark.parametrize(("metric", "score"), [("log_loss", 0.9), ("auc", 90), ("average_precision", 90)])
def test_a_metric_of_probabilities_is_held_to_four_digits(metric, score):
    assert not moves(metric, score, score * 1.00005)
    assert moves(metric, score, score * 1.0002)


@pytest.mark.parametrize("metric", ["rmse", "mae"])
@pytest.mark.parametrize("score", [3e-9, 3, 3e9])
def test_an_error_in_regression_is_held_to_six_digits_of_its_own_size(metric, score):
    assert not moves(metric, score, score * 1.0000005)
    assert moves(metric, score, score * 1.000002)


@pytest.mark.parametrize(("revision", "expected"), [(2, ["claim gain/uci"]), (3, [])])
def test_a_changed_verdict_is_drift_unless_its_statistics_were_revised(revision, expected):
    def with_claim(verdict, revision):
        evidence = Evidence(published="", revision=revision)
        return record_of(
            claims=[
                Claim(id="gain/uci", paper="", text="", statement="", data="uci", verdict=verdict, evidence=evidence)
            ]
        )

    assert drifted(with_claim("holds", 2), with_claim("reversed", revision)) == expected
