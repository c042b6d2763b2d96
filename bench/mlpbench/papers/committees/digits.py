"""The committee paper's nets. Each is trained once, whichever ensembles and experiments it serves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.runner.runner import Runner
from mlpbench.core.runner.task import Task
from mlpbench.core.seeds import Seed
from mlpbench.data.datasets.load import load_digits
from mlpbench.data.table import SCALINGS, Digits
from mlpbench.methods.codes import one_hot, random_code
from mlpbench.methods.ensembles.members import Member, subset, train_member
from mlpbench.methods.ensembles.rules import CombinationRule
from mlpbench.nets import backprop
from mlpbench.nets.net import Rows, Schedule, Trial
from mlpbench.papers.committees.protocol import CommitteeSetup, DigitSplit, TieRule

CLASSES = 10
COMMITTEE_SIZE = 5
POPULATION_SIZE = 10

Result = TypeVar("Result")


class NetSpec(NamedTuple):
    """All that makes one net differ from the others of its run. Its seed is hashed from these five fields alone."""

    number: int
    hidden: int
    scaling: str = "distorting"
    code_bits: int = 0  # 0 is one-hot
    rows: str = "train"  # or "subset", or "all" main digits but the validation rows


def recipes(ensemble: str, size: int, setup: CommitteeSetup) -> tuple[NetSpec, ...]:
    plain = [NetSpec(index, setup.hidden) for index in range(size)]
    by_ensemble = {
        "init": plain,
        "init_non_distorting": [recipe._replace(scaling="non_distorting") for recipe in plain],
        "codes": [recipe._replace(code_bits=setup.code_bits) for recipe in plain],
        "subsets": [recipe._replace(rows="subset") for recipe in plain],
        "features": [recipe._replace(scaling=scaling) for scaling in SCALINGS for recipe in plain[: size // 2]],
        "one_large": [NetSpec(0, size * setup.hidden)],
        "pair": [NetSpec(0, setup.hidden, scaling, rows="all") for scaling in SCALINGS],
    }
    return tuple(by_ensemble[ensemble])


@dataclass(frozen=True)
class DigitRun:
    """One run's split. It holds no data, so a task that carries it stays small."""

    dataset: str
    split: DigitSplit
    schedule: Schedule
    seed: Seed

    def rows(self, part: str) -> IntArray:
        digits = load_digits(self.dataset)
        if part == "hard":
            return np.flatnonzero(digits.is_hard)
        return _main_rows(digits, self.split, self.seed)[part]

    def labels(self, part: str) -> IntArray:
        return load_digits(self.dataset).labels[self.rows(part)]

    def inputs(self, part: str, scaling: str) -> FloatArray:
        return load_digits(self.dataset).inputs(scaling, self.rows(part))

    def samples(self, part: str, scaling: str) -> Rows:
        return _samples(load_digits(self.dataset), self, part, scaling)


def digit_runs(setup: CommitteeSetup, runs: int, seed: int) -> list[DigitRun]:
    return [DigitRun(setup.dataset, setup.split, setup.schedule, Seed(seed).child("run", n)) for n in range(runs)]


def hard_writers(setup: CommitteeSetup) -> IntArray | None:
    """Who wrote each hard digit, if the intervals resample writers."""
    if setup.resampled == "digits":
        return None
    digits = load_digits(setup.dataset)
    if digits.writers is None:
        raise InputError(f"this copy of {digits.name} does not name its writers; run `mlpbench fetch {digits.name}`")
    return digits.writers[digits.is_hard]


@lru_cache(maxsize=32)
def _main_rows(digits: Digits, split: DigitSplit, seed: Seed) -> dict[str, IntArray]:
    main = np.flatnonzero(~digits.is_hard)
    ends = np.cumsum([split.validation, split.train, split.easy])
    if ends[-1] > len(main):
        raise InputError(f"{digits.name} has {len(main):,} main digits, and the split needs {ends[-1]:,}")
    shuffled = main[seed.child("split").permutation(len(main))]
    validation, train, easy, _ = np.split(shuffled, ends)
    return {"validation": validation, "train": train, "easy": easy, "all": shuffled[ends[0] :]}


@lru_cache(maxsize=2)  # a run's nets are trained one after another, on the same two parts
def _samples(digits: Digits, run: DigitRun, part: str, scaling: str) -> Rows:
    rows = run.rows(part)
    return Rows(digits.inputs(scaling, rows), digits.labels[rows])


@dataclass(frozen=True)
class DigitCommittee:
    run: DigitRun
    recipes: tuple[NetSpec, ...]
    members: tuple[Member, ...]
    vote_ties: TieRule
    own_rules: tuple[CombinationRule, ...] = ()  # a user's

    def logits(self, part: str) -> list[FloatArray]:
        """Each member's, [row, bit]."""
        inputs = {scaling: self.run.inputs(part, scaling) for scaling in {recipe.scaling for recipe in self.recipes}}
        pairs = zip(self.recipes, self.members, strict=True)
        return [backprop.logits(member.net, inputs[recipe.scaling]) for recipe, member in pairs]

    def similarities(self, part: str) -> FloatArray:
        """[member, row, class]."""
        return np.stack(list(map(Member.similarity_from, self.members, self.logits(part))))


@dataclass(frozen=True)
class Population:
    setup: CommitteeSetup
    runs: int
    seed: int
    runner: Runner
    own_rules: Sequence[CombinationRule] = ()

    def train(self, *ensembles: str, size: int = COMMITTEE_SIZE) -> list[Member]:
        """Ensemble by ensemble and run by run. The more at once, the less a core waits for the last net."""
        setup, runs = self.setup, digit_runs(self.setup, self.runs, self.seed)
        nets = [(run, recipe) for ensemble in ensembles for run in runs for recipe in recipes(ensemble, size, setup)]
        title = f"{setup.dataset}: {', '.join(ensembles)}"
        return self.runner.run_once(title, [Task(train_recipe, net) for net in nets])

    def study(
        self, examine: Callable[[DigitCommittee], Result], ensemble: str, size: int = COMMITTEE_SIZE
    ) -> list[Result]:
        """Train that ensemble in each run, and examine it."""
        setup, wanted = self.setup, recipes(ensemble, size, self.setup)
        members = iter(self.train(ensemble, size=size))
        runs = digit_runs(setup, self.runs, self.seed)
        committees = [
            DigitCommittee(run, wanted, tuple(next(members) for _ in wanted), setup.vote_ties, tuple(self.own_rules))
            for run in runs
        ]
        tasks = [Task(examine, (one,), len(wanted)) for one in committees]
        return self.runner.run_once(f"{setup.dataset}: {ensemble}, scoring", tasks)


def train_recipe(run: DigitRun, recipe: NetSpec) -> Member:
    train = run.samples("all" if recipe.rows == "all" else "train", recipe.scaling)
    validation = run.samples("validation", recipe.scaling)
    trial = Trial(train, validation, CLASSES, run.schedule, run.seed)
    if recipe.rows == "subset":
        trial = subset(trial, recipe.number, COMMITTEE_SIZE)
    seed = run.seed.child("member", recipe.number, recipe.hidden, recipe.scaling, recipe.code_bits, recipe.rows)
    code = random_code(CLASSES, recipe.code_bits, seed.child("code")) if recipe.code_bits else one_hot(CLASSES)
    return train_member(trial, recipe.hidden, "logistic", code, seed)
