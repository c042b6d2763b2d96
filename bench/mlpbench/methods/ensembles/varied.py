"""Three more ways to vary a committee's members, for any table. The papers give no recipe, so these are ours."""

from dataclasses import replace

import numpy as np

from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import random_code, standard_code
from mlpbench.methods.ensembles.ensemble import INIT, Ensemble, init_fit
from mlpbench.methods.ensembles.members import Member, train_member
from mlpbench.methods.method import Run
from mlpbench.methods.smoothing.emphasized import smooth_from
from mlpbench.nets.net import Rows

MIN_CODE_BITS = 4
COLUMN_SHARES = 5  # each member goes without one


def _on_a_random_code(run: Run, hidden: int, number: int, seed: Seed) -> Member:
    """One bit for each class, as in the `plain` protocol. Two classes can be split only one way, so gain nothing."""
    classes = run.trial.classes
    code = random_code(classes, max(classes, MIN_CODE_BITS), seed.child("code"))
    return train_member(run.trial, hidden, "tanh", code, seed)


def _without_some_columns(run: Run, hidden: int, number: int, seed: Seed) -> Member:
    """The net gets zero weights on the inputs that it never saw, so it takes whole rows as any other does."""
    trial = run.trial
    column_of = np.arange(trial.inputs) if trial.column_of_input is None else trial.column_of_input
    deal, share = divmod(number, COLUMN_SHARES)
    share_of_column = trial.seed.child("columns", deal).permutation(int(column_of.max()) + 1) % COLUMN_SHARES
    seen = share_of_column[column_of] != share
    if not seen.any():
        seen = ~seen  # the table has one column
    train, validation = (Rows(rows.x[:, seen], rows.labels) for rows in (trial.train, trial.validation))
    narrow = replace(trial, train=train, validation=validation, column_of_input=None)
    member = train_member(narrow, hidden, "tanh", standard_code(trial.classes), seed)
    weights = np.zeros((hidden, trial.inputs + 1), np.float32)
    weights[:, np.append(seen, True)] = member.net.hidden_weights
    return replace(member, net=replace(member.net, hidden_weights=weights))


def _smoothed(run: Run, hidden: int, number: int, seed: Seed) -> Member:
    """The `init` member as its own auxiliary net, with the shape of λ that suits it best."""
    smoothed = smooth_from(init_fit(run, hidden, number), replace(run.trial, seed=seed), run.space)
    return Member(smoothed.net, standard_code(run.trial.classes), smoothed.curves)


CODES = Ensemble("codes", "Our extension. Nets with random target codes", _on_a_random_code, is_default=False)
FEATURES = Ensemble(
    "features", "Our extension. Nets, each without a fifth of the columns", _without_some_columns, is_default=False
)
SMOOTHED = Ensemble(
    "smoothed", "Our extension. Nets trained again on smoothed targets", _smoothed, is_default=False, starts_from=INIT
)

METHODS = (*CODES.methods(), *FEATURES.methods(), *SMOOTHED.methods())
