"""The figures that the smoothing paper prints."""

from dataclasses import dataclass

from mlpbench.core.records.record import Published
from mlpbench.methods.smoothing.grid import Setting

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
