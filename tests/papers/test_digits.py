"""The contest's digits, the vote on them, and the intervals over their writers."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from mlpbench import InputError, read_record
from mlpbench.core.records.record import Cell, Published, Record
from mlpbench.core.runner.runner import Runner
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Bootstrap
from mlpbench.data.datasets import catalogue, load
from mlpbench.data.datasets.load import load_digits
from mlpbench.data.datasets.prepare import restore_scans, scale_digits
from mlpbench.experiments.documents import render
from mlpbench.nets.net import Schedule
from mlpbench.papers.committees.digits import Population
from mlpbench.papers.committees.protocol import DigitSplit, committee_setup
from mlpbench.papers.committees.scores import mistakes, plurality, rejections, table_errors, vote_mistakes
from mlpbench.papers.committees.tables import misses_table
from mlpbench.papers.replication import Audit, Table1
from mlpbench.papers.request import Request


def tiny(dataset="nist-1992"):
    split = DigitSplit(train=300, validation=200, easy=200)
    return committee_setup(dataset, "paper").but(split=split, hidden=8, schedule=Schedule(0.5, 3, init_range=0.3))


def test_the_contests_digits_are_all_there_with_their_writers():
    digits = load_digits("nist-1992")
    main, hard = (set(digits.writers[digits.is_hard == is_hard].tolist()) for is_hard in (False, True))
    assert ((~digits.is_hard).sum(), digits.is_hard.sum(), len(hard), main & hard) == (223_124, 58_646, 500, set())
    assert catalogue.path_of("nist-1992").stat().st_size < 25e6
    stretched = digits.images[::100, 0].reshape(-1, 8, 8)
    assert all(border.any(axis=1).all() for border in (*stretched[:, [0, -1]].swapaxes(0, 1), *stretched.T[[0, -1]].mT))


def test_a_shrunken_scan_is_restored_without_its_ringing():
    scan = Image.new("L", (128, 128))
    ImageDraw.Draw(scan).ellipse((45, 40, 80, 88), outline=255, width=6)
    shrunken = np.array([scan.resize((28, 28), Image.Resampling.LANCZOS)])
    wanted = scale_digits(np.array([scan]), True).astype(int)
    restored, as_it_is = (
        np.abs(scale_digits(one, True) - wanted).mean() for one in (restore_scans(shrunken), shrunken)
    )
    assert restored < as_it_is / 4


def test_the_contests_digits_are_the_default_and_mnist_is_a_name_away():
    for part in ("table1", "figures", "claims", "audit"):
        assert {setup.dataset for setup in getattr(Request(), part)().committees} == {"nist-1992"}
    (setup,) = Request(datasets=["nist"]).table1().committees
    assert (setup.dataset, setup.vote_ties, setup.resampled) == ("nist", "rank", "digits")


@pytest.mark.parametrize("name", ["nist-1992", "ripley"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut short", "a changed byte", "another file"])
def test_a_damaged_bundled_file_is_named(cli, monkeypatch, name, damage):
    whole = catalogue.path_of(name).read_bytes()
    other = catalogue.path_of("nist" if name == "nist-1992" else "ionosphere").read_bytes()
    contents = {"empty": b"", "cut short": whole[:20_000], "a changed byte": whole[:990] + b"7" + whole[991:]}
    if damage != "missing":
        Path("damaged").write_bytes(contents.get(damage, other))
    monkeypatch.setattr(load, "path_of", lambda _: Path("damaged").absolute())
    load.load_table.cache_clear()
    cli("reproduce", "table1", "--dataset", name).refused("damaged is damaged", "install mlpbench again")


def test_the_contests_digits_need_no_fetching(cli):
    cli("fetch", "nist-1992").refused("is bundled", "--mirror")


def test_a_tie_goes_to_the_tied_label_of_the_best_ranked_voter():
    by_row = np.array([[1, 2, 2, 1, 3], [3, 2, 1, 1, 2], [4, 3, 2, 1, 0], [1, 2, 2, 2, 1], [7, 7, 7, 7, 7]])
    winners, is_tied = plurality(by_row.T)
    assert (winners.tolist(), is_tied.tolist()) == ([1, 2, 4, 2, 7], [True, True, True, False, False])
    labels, by_probability = np.array([1, 1, 0, 1, 7]), np.array([2, 1, 0, 2, 7])
    wrong = {
        ties: vote_mistakes(by_row.T, by_probability, labels, ties).astype(int).tolist()
        for ties in ("rank", "probability", "rejected", "wrong")
    }
    assert wrong == {
        "rank": [0, 1, 1, 1, 0],
        "probability": [1, 0, 0, 1, 0],
        "rejected": [0, 0, 0, 1, 0],
        "wrong": [1, 1, 1, 1, 0],
    }


def test_the_table_and_the_figure_vote_by_validation_rank():
    (committee,) = Population(tiny("nist"), 1, 0, Runner()).study(lambda trained: trained, "subsets")
    on_validation, on_hard = (committee.similarities(part).argmax(axis=-1) for part in ("validation", "hard"))
    order = np.argsort((on_validation != committee.run.labels("validation")).sum(axis=1), kind="stable")
    assert order.tolist() != sorted(order)
    wrong = [max(row, key=row.count) for row in on_hard[order].T.tolist()] != committee.run.labels("hard")
    np.testing.assert_array_equal(mistakes(committee)["hard"].by_rule["vote"], wrong)
    np.testing.assert_array_equal(rejections(committee).at_quorum["vote"][0], wrong)
    assert (mistakes(replace(committee, vote_ties="probability"))["hard"].by_rule["vote"] != wrong).any()


def test_resampling_writers_gives_the_error_of_as_many_cases_as_there_are_writers():
    writers = np.repeat(np.arange(100) * 7, np.tile([30, 70], 50))
    wrong = np.tile(writers % 2 == 0, (4, 1))  # all the digits of those who wrote 30
    by_writer, by_digit = (Bootstrap(4, 5000, Seed(0), groups=groups) for groups in (writers, None))
    draws = by_writer.percent(wrong)
    # A ratio's error is that of the mean of each writer's mistakes minus 30% of their digits, which are ±21 of 50.
    assert (draws[0], by_writer.estimate(draws).error) == (30, pytest.approx(100 * 21 / 50 / 10, rel=0.1))
    assert by_digit.estimate(by_digit.percent(wrong)).error == pytest.approx(100 * (0.21 / 5000) ** 0.5, rel=0.1)


def test_the_claims_on_the_hard_digits_resample_writers():
    runner, digits = Runner(), load_digits("nist-1992")
    of_even_writers = np.tile(digits.writers[digits.is_hard] % 2 == 0, (2, 1))
    bootstrap = table_errors(Population(tiny(), 2, 0, runner), "hard").bootstrap
    assert bootstrap.estimate(bootstrap.percent(of_even_writers)).error == pytest.approx(50 / 500**0.5, rel=0.15)
    with pytest.raises(InputError, match="does not name its writers"):
        table_errors(Population(tiny("nist").but(resampled="writers"), 2, 0, runner), "hard")


def test_the_audit_varies_each_choice_around_the_table():
    runner, scope = Runner(), {"protocol": "paper", "runs": 2, "committees": [tiny("nist")]}
    table = {cell.name: cell.runs for cell in Table1(**scope, search="published", spaces={}).run(runner).cells}
    record = Audit(**scope, committee_runs=2).run(runner)
    errors = [cell for cell in record.cells if cell.metric == "error" and cell.method != "init/members"]
    moved = [cell for cell in errors if cell.runs != table[cell.name.rpartition(" ")[0]]]
    assert not any(cell.params["is_protocol"] for cell in moved)
    varied = {(cell.params["varied"], cell.params[cell.params["varied"]]) for cell in moved}
    assert len(varied) == 5 * 3
    assert {choice for choice, _ in varied} == {"code_bits", "vote_ties", "init_range", "learning_rate", "hidden"}
    assert "tied votes" in render(record, "html")


def test_the_audit_names_the_changes_that_reach_a_missed_figure():
    def reduction(method, published, rate, runs):
        params = {"varied": "learning_rate", "learning_rate": rate, "is_protocol": rate == 0.5}
        cell = Cell.of("committees", "nist/hard", method, "error_reduction", runs, **params)
        return cell.but(published=Published(mean=published))

    cells = [
        reduction(method, published, rate, runs)
        for method, published in {"init/average": 11, "codes/average": 20, "subsets/average": 40}.items()
        for rate, runs in {0.1: [-20, 5, 30], 0.5: [9, 10, 11], 2.0: [18, 19, 20]}.items()
    ]
    table = misses_table(Record(experiment="audit", cells=cells), "nist")
    assert table.rows == [
        ["output average, B hard", "20", "10", "5 to 19", "rate 2"],
        ["output average, C hard", "40", "10", "5 to 19", "none"],
    ]
    assert table.lead.endswith("reaches 1 of them, and no single change reaches more than 1.")


@pytest.mark.parametrize("dataset", ["nist", "nist-1992"])
def test_a_folder_of_the_earlier_default_takes_the_new_run_and_keeps_its_record(dataset):
    def table(setup, seed=0):
        return Table1(seed=seed, protocol="paper", runs=1, committees=[setup], search="published", spaces={})

    old = table(tiny("nist").but(vote_ties="probability")).run(Runner()).model_dump(mode="json")
    for setting in ("vote_ties", "resampled"):
        del old["settings"]["committees"][0][setting]
    Path("here").mkdir()
    Path("here/result.json").write_text(before := json.dumps(old | {"format_version": 3}))
    with pytest.raises(InputError, match="different experiment"):
        table(tiny(dataset), seed=1).run_and_save(Runner(), Path("here"))
    table(tiny(dataset)).run_and_save(Runner(), Path("here"))
    assert read_record("here").settings["committees"][0]["vote_ties"] == "rank"
    assert [path.read_text() for path in Path("here").glob("earlier-*.json")] == [before]
