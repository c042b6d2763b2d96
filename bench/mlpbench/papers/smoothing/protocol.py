"""What the smoothing paper prints, and how it is read: every setting under each protocol, and its origin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mlpbench.benchmark.splits import Protocol, Splits, TableSetup
from mlpbench.core.records.record import Published
from mlpbench.data.table import Table
from mlpbench.methods.method import Method
from mlpbench.methods.smoothing.continued import MLP_CONTINUED
from mlpbench.methods.smoothing.edr import EDR
from mlpbench.methods.smoothing.emphasized import MLP_ST
from mlpbench.methods.smoothing.grid import GRIDS, Grid, Setting
from mlpbench.papers.paper import Choice, SweepSpace
from mlpbench.papers.smoothing.search import Search

PUBLISHED_RUNS = 10


@dataclass(frozen=True)
class Optimum:
    mlp_size: int
    edr_size: int
    setting: Setting


OPTIMA = {
    "ripley": Optimum(14, 14, Setting(n_t=12, n_st=8, mu=1.6, alpha1=0.05, alpha2=4.0, activation="tanh")),
    "ionosphere": Optimum(4, 12, Setting(n_t=14, n_st=4, mu=1.6, alpha1=2.0, alpha2=1.5, activation="linear")),
    "tictactoe": Optimum(14, 8, Setting(n_t=14, n_st=4, mu=1.6, alpha1=4.0, alpha2=3.0, activation="linear")),
}

# Test accuracy in per cent, by dataset and method.
ACCURACY = {
    (dataset, method): Published(mean=mean, std=std)
    for dataset, row in {
        "ripley": [(90.35, 0.58), (90.60, 0.34), (90.25, 0.40)],
        "ionosphere": [(91.00, 3.40), (92.12, 2.66), (91.73, 4.17)],
        "tictactoe": [(68.56, 4.51), (71.69, 4.40), (71.38, 4.59)],
    }.items()
    for method, (mean, std) in zip(("mlp", "mlp_st", "edr"), row, strict=True)
} | {("ripley", "mlp_st_omniscient"): Published(mean=90.71, std=0.45)}

# The paper gives no output unit for it, so it takes that of Ripley's optimum.
RIPLEY_OMNISCIENT = Setting(n_t=10, n_st=16, mu=1.6, alpha1=0.1, alpha2=0.01, activation="tanh")

# On Ripley, with one parameter a step lower and a step higher. The paper calls these changes of the error. We read
# them as changes of accuracy: as errors, most would beat its omniscient pick, which is only 0.11 above the optimum.
SENSITIVITY = {
    ("mlp_st", "n_t"): (-0.17, -0.09),
    ("mlp_st", "n_st"): (-0.24, 0.00),
    ("mlp_st", "mu"): (-0.30, -0.10),
    ("mlp_st", "alpha1"): (-0.13, -0.18),
    ("mlp_st", "alpha2"): (-0.16, -0.15),
    ("mlp", "n"): (0.07, -1.02),
}

RIPLEY_BAYES_ERROR = Published(mean=8)


def smoothing_setup(dataset: str, protocol: Protocol) -> TableSetup:
    plain = TableSetup(dataset=dataset)
    if protocol == "plain":
        return plain
    return plain.but(
        protocol="paper",
        schedule=replace(plain.schedule, patience=50),
        coding="ordinal",
        standardise=dataset == "tictactoe",
        input_scale=5.0 if dataset == "ripley" else 1.0,
        edr_r=(3,),
    )


def sweep_space(dataset: str, search: str) -> SweepSpace:
    """The paper's whole grid, or only its published optima."""
    if search == "full":
        return SweepSpace.around(GRIDS["full"])
    optimum = OPTIMA[dataset]
    return SweepSpace(grid=Grid.of(optimum.setting), mlp_sizes=(optimum.mlp_size,), edr_sizes=(optimum.edr_size,))


def search_of(
    table: Table, setup: TableSetup, space: SweepSpace, runs: int, seed: int, rules: Sequence[Method] = ()
) -> Search:
    """The paper's three methods, our control, and a user's rules."""
    return Search(Splits(table, setup, seed), (MLP_ST, MLP_CONTINUED, EDR, *rules), space.for_setup(setup), runs)


def sweep_command(setup: TableSetup) -> str:
    command = f"mlpbench sweep --dataset {setup.dataset}"
    return f"{command} --protocol plain" if setup.protocol == "plain" else command


def is_calibrated(setup: TableSetup, method: str) -> bool:
    """Whether a setting was chosen to land near this published cell, which then confirms nothing."""
    is_calibrated_mlp = method == "mlp" and setup.dataset in ("ripley", "tictactoe")
    return setup.protocol == "paper" and (method == "edr" or is_calibrated_mlp)


CHOICES = (
    Choice("training", "stated", "squared error, rate 0.001, at most 800 epochs, weights U[-0.1, 0.1]"),
    Choice("update", "assumed", "after each sample, half squared error, no momentum, new order each epoch"),
    Choice("units", "assumed", "one tanh hidden layer with biases; tanh output for MLP and EDR"),
    Choice("holdout", "stated", "20% of the training rows, for stopping and selection"),
    Choice("stopping", "assumed", "stratified holdout; squared error on the original targets; best epoch kept"),
    Choice("patience", "calibrated", "50 epochs, on the Tic-tac-toe MLP cell", "none: best of 800"),
    Choice("Ripley split", "assumed", "250 train, 1000 test, as distributed"),
    Choice("Ripley inputs", "calibrated", "times 5, on the Ripley MLP cell", "standardised"),
    Choice("Ionosphere split", "assumed", "first 201 rows train, last 150 test"),
    Choice("Ionosphere inputs", "assumed", "as distributed", "standardised"),
    Choice("Tic-tac-toe split", "assumed", "575 train, 383 test, one fixed list"),
    Choice(
        "Tic-tac-toe inputs",
        "calibrated",
        "b=0, o=1, x=2, standardised, on the Tic-tac-toe MLP cell",
        "one-hot, standardised",
    ),
    Choice("MLP_ST start", "stated", "the run's trained MLP of size N_ST"),
    Choice("MLP_ST stopping", "assumed", "starts afresh"),
    Choice("selection", "assumed", "mean validation accuracy; ties by squared error, units, then values"),
    Choice("EDR", "assumed", "R scans an epoch; scan k takes rows with error above k/R of the largest"),
    Choice("EDR's R", "calibrated", "3, on the EDR column", "selected from 2, 3, 5, 10"),
    Choice("spread", "assumed", "sample standard deviation over holdouts, weights and orders"),
)
