"""The numbers behind the committee paper's figures."""

import numpy as np

from mlpbench.core.records.record import Cell
from mlpbench.core.stats.bootstrap import percent
from mlpbench.methods.ensembles.rules import CONTROL_RULE, reliability
from mlpbench.papers.committees.cells import committee_notes
from mlpbench.papers.committees.digits import POPULATION_SIZE, Population
from mlpbench.papers.committees.protocol import GROWING_ENSEMBLES, CommitteeSetup
from mlpbench.papers.committees.scores import mistakes_by_size, rejections
from mlpbench.papers.paper import Findings, RunPlan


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
