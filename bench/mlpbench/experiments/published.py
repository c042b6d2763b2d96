"""The figures that the two papers print."""

from dataclasses import dataclass

from mlpbench.methods.grid import Setting
from mlpbench.records.record import Published

SMOOTHING_RUNS = 10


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

RIPLEY_BAYES_ERROR = Published(mean=8)

# Per cent of the best member's error that a committee of five removes, by ensemble/rule and test.
ERROR_REDUCTION = {
    (method, test): Published(mean=mean)
    for method, row in {
        "init/average": (17, 11),
        "init/product": (8, 6),
        "init/vote": (9, 3),
        "codes/average": (64, 28),
        "codes/product": (67, 28),
        "codes/vote": (32, 9),
        "subsets/average": (38, 27),
        "subsets/product": (38, 23),
        "subsets/vote": (19, 13),
    }.items()
    for test, mean in zip(("easy", "hard"), row, strict=True)
}

# Error of single nets in per cent, lowest and highest.
SINGLE_NET_ERROR = {"easy": (2.53, 5.2), "hard": (9.74, 15.38)}

# Hard-test error in per cent of the final system and its two members.
FINAL_PAIR_ERROR = {"distorting": 4.1, "non_distorting": 5.4, "together": 3.4}
