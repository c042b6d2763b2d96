"""What people read in place of the names that programs use."""

from collections.abc import Iterable

from mlpbench.methods.ensembles.rules import RULES

PAPERS = {"smoothing": "Target smoothing", "committees": "Committees"}

CITATIONS = {
    "smoothing": "S. El Jelali, A. Lyhyaoui and A. R. Figueiras-Vidal, "
    "An Emphasized Target Smoothing Procedure to Improve MLP Classifiers Performance.",
    "committees": "E. Filippi, M. Costa and E. Pasero, Combining Multi-Layer Perceptrons in classification problems.",
}

IDEAS = {
    "smoothing": "Target smoothing trains a net, and then trains a second time on softer targets: each row's ±1 label "
    "is blended with the first net's answer, and the rows that are thought to matter keep the most of their label. "
    "The result is called MLP_ST, and the paper says that it beats a plain multilayer perceptron (MLP).",
    "committees": "A committee trains several nets and combines their answers, by an average, a product or a vote. The "
    "paper says that it beats its best member, and the more so the more independently its members err.",
}

PROTOCOLS = {"paper": "calibrated protocol", "plain": "plain protocol"}

_DATASETS = {
    "ripley": "Ripley",
    "ripley/mixture": "Ripley's mixture",
    "ionosphere": "Ionosphere",
    "tictactoe": "Tic-tac-toe",
    "nist-1992": "the contest's digits",
    "nist-1992/easy": "easy digits",
    "nist-1992/hard": "hard digits",
    "nist": "MNIST",
    "nist/easy": "easy MNIST",
    "nist/hard": "hard MNIST",
    "nist-full": "xnist",
    "nist-full/easy": "easy xnist",
    "nist-full/hard": "hard xnist",
}

_METHODS = {
    "mlp": "MLP",
    "mlp_st": "MLP_ST",
    "edr": "EDR",
    "mlp_continued": "continued training",
    "mlp_st_omniscient": "omniscient MLP_ST",
    "bayes": "Bayes rule",
}

ENSEMBLES = {
    "init": "initial weights",
    "init_non_distorting": "initial weights, non-distorting images",
    "codes": "target codes",
    "subsets": "training rows",
    "features": "input features",
}

_PARAMETERS = {"n": "N", "r": "R", "n_t": "N_T", "n_st": "N_ST", "mu": "μ", "alpha1": "α1", "alpha2": "α2"}


def dataset_name(dataset: str) -> str:
    return _DATASETS.get(dataset, dataset)


def method_name(method: str) -> str:
    return _METHODS.get(method, method)


def rule_name(rule: str) -> str:
    """A user's goes by its label."""
    return RULES[rule].words if rule in RULES else rule


def parameter_name(parameter: str) -> str:
    """The papers' own symbol."""
    return "output" if parameter == "activation" else _PARAMETERS.get(parameter, parameter)


def mapped_axes(axes: Iterable[str]) -> list[str]:
    """Those of a sweep's heat maps: the rule's own parameters and the rate, and the sizes if those are under two."""
    own = [axis for axis in axes if axis not in ("n_st", "n_t", "activation")]
    return own if len(own) > 1 else [*own, "n_st", "n_t"]
