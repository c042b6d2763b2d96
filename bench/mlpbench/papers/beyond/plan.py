"""The study's plan. It was committed before the study ran, and a change to it makes another study."""

from typing import NamedTuple

FOLDS = 5
REPEATS = 2
PATIENCE = 50

# With all rows the study takes over an hour on two fast cores, two fifths of that on Letter. Every row is still tested.
MAX_TRAINING_ROWS = 2000

# Accuracy decides, and the log-loss stands beside it. In points, and in nats.
MARGINS = {"accuracy": 0.5, "log_loss": 0.01}

PAPERS_OWN_SETS = ("uci/ionosphere", "uci/tic-tac-toe")


class MethodHypothesis(NamedTuple):
    """A method against a rival. With several of each, the effect is the mean over the pairs."""

    key: str
    paper: str
    text: str
    methods: tuple[str, ...]
    rivals: tuple[str, ...]
    is_equivalence: bool = False


def _pair(key: str, paper: str, text: str, method: str, rival: str, is_equivalence: bool = False) -> MethodHypothesis:
    return MethodHypothesis(key, paper, text, (method,), (rival,), is_equivalence)


def _in_table_ensembles(rule: str) -> tuple[str, ...]:
    return tuple(f"{ensemble}/{rule}" for ensemble in ("init", "codes", "subsets"))


_COMMITTEE = "init/probability"
HYPOTHESES = (
    _pair("beats-mlp", "smoothing", "MLP_ST beats MLP", "mlp_st", "mlp"),
    _pair("beats-continued", "smoothing", "MLP_ST beats continued training", "mlp_st", "mlp_reordered"),
    _pair("beats-label-smoothing", "smoothing", "MLP_ST beats label smoothing", "mlp_st", "mlp_label_smoothed"),
    _pair("beats-distillation", "smoothing", "MLP_ST beats a constant λ", "mlp_st", "mlp_distilled"),
    _pair("edr-beats-mlp", "smoothing", "EDR beats MLP", "edr", "mlp"),
    _pair("close-to-edr", "smoothing", "MLP_ST is close to EDR", "mlp_st", "edr", is_equivalence=True),
    _pair("helps-gp", "smoothing", "Smoothing helps a Gaussian process", "gp_st", "gp"),
    _pair("helps-experts", "smoothing", "Smoothing helps a mixture of experts", "experts_st", "experts"),
    _pair("helps-committee", "smoothing", "Smoothing helps a committee", "smoothed/probability", _COMMITTEE),
    _pair("beats-best", "committees", "A committee beats its best member", _COMMITTEE, "init/best"),
    _pair("beats-one-large-net", "committees", "A committee beats one net as large", _COMMITTEE, "mlp_wide"),
    MethodHypothesis(
        "average-beats-product",
        "committees",
        "The average beats the product",
        _in_table_ensembles("average"),
        _in_table_ensembles("product"),
    ),
    MethodHypothesis(
        "product-beats-vote",
        "committees",
        "The product beats the vote",
        _in_table_ensembles("product"),
        _in_table_ensembles("vote"),
    ),
    _pair("codes-beat-init", "committees", "Varied codes beat varied weights", "codes/probability", _COMMITTEE),
    _pair(
        "features-beat-init", "committees", "Varied features beat varied weights", "features/probability", _COMMITTEE
    ),
)

# The gain over the best member on test rows, against 1 minus the correlation of the members' validation errors.
SLOPE_ENSEMBLES = ("init", "codes", "subsets", "features")
SLOPE = MethodHypothesis(
    "gain-grows-with-independence",
    "committees",
    "Gain grows with independence",
    tuple(f"{ensemble}/probability" for ensemble in SLOPE_ENSEMBLES),
    tuple(f"{ensemble}/best" for ensemble in SLOPE_ENSEMBLES),
)
SLOPE_STEP = 0.1  # its effect is the gain for this much more independence

METHODS = tuple(dict.fromkeys(name for one in (*HYPOTHESES, SLOPE) for name in (*one.methods, *one.rivals)))
