"""A committee's errors as cells, footnotes and the numbers behind the paper's figures."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from mlpbench.benchmark.statistics.differences import against_control
from mlpbench.core.records.record import AgainstControl, Cell
from mlpbench.core.stats.intervals import against_published, percent
from mlpbench.methods.ensembles.rules import CONTROL_RULE, reliability
from mlpbench.papers.committees.digits import POPULATION_SIZE, Population
from mlpbench.papers.committees.protocol import GROWING_ENSEMBLES, TABLE_ENSEMBLES, TESTS, CommitteeSetup, is_calibrated
from mlpbench.papers.committees.published import ERROR_REDUCTION, SINGLE_NET_ERROR
from mlpbench.papers.committees.scores import bootstrap_of, mistakes, mistakes_by_size, rejections
from mlpbench.papers.paper import Findings, RunPlan


def rule_cells(population: Population, ensemble: str) -> list[Cell]:
    """Each rule's error, and the share of the best member's error that it removes."""
    setup = population.setup
    runs = population.study(mistakes, ensemble)
    params = {"members": len(runs[0]["hard"].by_member), "hidden": setup.hidden}
    if ensemble == "codes":
        params["code_bits"] = setup.code_bits
    cells = []
    for test in TESTS:
        dataset = f"{setup.dataset}/{test}"
        wrong = {rule: np.array([run[test].by_rule[rule] for run in runs]) for rule in runs[0][test].by_rule}
        best = wrong["best"].sum(axis=1)
        for rule in wrong:
            method = f"{ensemble}/{rule}"
            cells.append(Cell.of("committees", dataset, method, "error", percent(wrong[rule]), **params))
            # A faultless best member counts as one mistake, which keeps the ratio finite.
            reduction = 100 * (best - wrong[rule].sum(axis=1)) / np.maximum(best, 1)
            cell = Cell.of("committees", dataset, method, "error_reduction", reduction, **params)
            if published := ERROR_REDUCTION.get((method, test)):
                cell = against_published(cell, published, 1, is_calibrated(setup, ensemble, test))
            cells.append(cell)
    return cells


def against_controls(population: Population, cells: Sequence[Cell]) -> Iterator[AgainstControl]:
    """Each of a user's rules against the probability average of the same members."""
    errors = {(cell.dataset, cell.method): cell for cell in cells if cell.metric == "error"}
    for test in TESTS if population.own_rules else ():
        runs = {name: [run[test].by_rule for run in population.study(mistakes, name)] for name in TABLE_ENSEMBLES}
        bootstrap = bootstrap_of(population, test, len(runs["init"][0]["best"]))
        dataset = f"{population.setup.dataset}/{test}"
        for rule, ensemble in product(population.own_rules, TABLE_ENSEMBLES):
            more = np.array([run[rule.name].astype(np.int8) - run[CONTROL_RULE.name] for run in runs[ensemble]])
            interval = bootstrap.estimate(bootstrap.percent(more)).interval if population.runs > 1 else None
            ours, control = (errors[dataset, f"{ensemble}/{one.name}"] for one in (rule, CONTROL_RULE))
            yield against_control(ours, control, interval, -1, (1, 1))


def tie_cells(population: Population, ensemble: str) -> list[Cell]:
    """The per cent of the digits on which the vote is tied."""
    runs, dataset = population.study(mistakes, ensemble), population.setup.dataset
    return [
        Cell.of("committees", f"{dataset}/{test}", f"{ensemble}/vote", "tied", [run[test].tied_votes for run in runs])
        for test in TESTS
    ]


def single_net_cells(population: Population) -> list[Cell]:
    """The mean error of the nets that differ only in their initial weights."""
    runs, dataset = population.study(mistakes, "init"), population.setup.dataset
    return [
        Cell.of(
            "committees",
            f"{dataset}/{test}",
            "init/members",
            "error",
            [percent(run[test].by_member).mean() for run in runs],
        )
        for test in TESTS
    ]


def single_net_note(population: Population) -> str:
    runs = [run for ensemble in TABLE_ENSEMBLES for run in population.study(mistakes, ensemble)]
    ranges = []
    for test, (lowest, highest) in SINGLE_NET_ERROR.items():
        low, high = np.percentile([percent(run[test].by_member) for run in runs], [5, 95])
        ranges.append(f"{low:.1f}-{high:.1f}% {test} (published range {lowest}-{highest})")
    return f"Nine in ten single nets on {population.setup.dataset} err {' and '.join(ranges)}."


def committee_notes(setups: Sequence[CommitteeSetup]) -> list[str]:
    notes = []
    if any(setup.dataset == "nist" for setup in setups):
        notes.append("MNIST is a substitute, drawn from the same two NIST collections as the paper's digits.")
    if any(setup.dataset == "nist-1992" for setup in setups):
        notes.append("The digits are the contest's own, prepared from a coarser rendering than the authors had.")
    if any(setup.protocol == "paper" for setup in setups):
        notes.append("The 4-bit random codes were calibrated on MNIST's hard test. The easy test inherits that.")
    return notes


def figures(plan: RunPlan[CommitteeSetup]) -> Findings:
    findings = Findings(notes={"figures": committee_notes(plan.setups)})
    for setup in plan.setups:
        population = Population(setup, plan.runs, plan.seed, plan.runner, plan.code.combinations)
        findings.add(_error_by_size(population))
        findings.add(_error_by_rejection(population))
    return findings


def _error_by_size(population: Population) -> Findings:
    dataset, findings = population.setup.dataset, Findings()
    for ensemble in GROWING_ENSEMBLES:
        runs = population.study(mistakes_by_size, ensemble, POPULATION_SIZE)
        for rule, sizes in runs[0].items():
            whole = [size for size in sizes if all(size in run[rule] for run in runs)]
            errors = {size: percent(np.array([run[rule][size] for run in runs])) for size in whole}
            method = f"{ensemble}/{rule}"
            findings.series[f"size/{dataset}/{ensemble if rule == CONTROL_RULE.name else method}"] = [
                float(errors[size].mean().round(4)) if size in errors else None
                for size in range(1, POPULATION_SIZE + 1)
            ]
            findings.cells += [
                Cell.of("committees", f"{dataset}/hard", method, "error", its, varied="members", members=size)
                for size, its in errors.items()
            ]
    return findings


def _error_by_rejection(population: Population) -> Findings:
    runs, findings = population.study(rejections, "init"), Findings()
    for rule in runs[0].curves:
        rejection, error = np.mean([run.curves[rule] for run in runs], axis=0).T
        answered = rejection < 1
        rejection, error = rejection[answered], error[answered]
        curve = 100 * np.column_stack([rejection, error, reliability(error, rejection)])
        findings.series[f"rejection/{population.setup.dataset}/{rule}"] = curve.round(4).tolist()
    return findings
