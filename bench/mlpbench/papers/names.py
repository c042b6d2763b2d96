"""What people read in place of the names that programs use: for data, methods, settings and verdicts on cells."""

from collections import Counter
from collections.abc import Iterable, Sequence

from mlpbench.core.records.record import Cell, Params, Record
from mlpbench.core.wording import counted, listed
from mlpbench.methods.ensembles.rules import RULES
from mlpbench.report.cells import value_of
from mlpbench.report.table import BLANK_MARK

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

MARKS = {"consistent": "=", "above": "↑", "below": "↓", "calibrated": "†"}
MARKS_NOTE = "Ours is: = consistent with the paper's, ↑ above, ↓ below; † tuned to match it, so no evidence."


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


def tally(cells: Sequence[Cell], paper: str) -> str:
    verdicts = Counter(cell.verdict for cell in cells if cell.published)
    if None in verdicts:
        return "One run gives no spread, and so no verdicts."
    fates = {
        "consistent": f"match {verdicts['consistent']} of them",
        "below": f"fall below {verdicts['below']}",
        "above": f"exceed {verdicts['above']}",
    }
    ours = listed(words for verdict, words in fates.items() if verdicts[verdict] or verdict == "consistent")
    answer = f"The {paper} paper gives {counted(verdicts.total(), 'number')}. We {ours}."
    if calibrated := verdicts["calibrated"]:
        answer += f" We tuned (calibrated) settings to match the other {calibrated}, so those are no evidence."
    return answer


def marked(cell: Cell, figure: str) -> str:
    return f"{figure} {MARKS[cell.verdict]}" if cell.verdict else unmarked(figure)


def unmarked(figure: str) -> str:
    return figure + BLANK_MARK


STAR = "* marks the protocol's own value."

CHOICES = {
    "input_scale": "input scale",
    "coding": "coding",
    "patience": "patience",
    "second_patience": "second patience",
    "output": "output unit",
    "stop_on": "stop on",
    "split": "split",
    "edr_r": "EDR's R",
    "code_bits": "bits",
    "hidden": "hidden units",
    "vote_ties": "tied votes",
    "init_range": "starting weights ±",
    "learning_rate": "rate",
}


def varied_choice(cell: Cell) -> str:
    return CHOICES[str(cell.params["varied"])]


def varied_value(cell: Cell) -> str:
    value = value_of(cell.params[str(cell.params["varied"])]).lower().replace("_", "-")
    return f"{value}*" if cell.params["is_protocol"] else value


def same_variation(cells: list[Cell], like: Cell) -> dict[str, Cell]:
    """By method, the cells with the same choice varied to the same value."""
    variation = varied_choice(like), varied_value(like)
    return {cell.method: cell for cell in cells if (varied_choice(cell), varied_value(cell)) == variation}


def setting_in_symbols(params: Params) -> str:
    return ", ".join(f"{parameter_name(key)} {value_of(value)}" for key, value in params.items())


def plan(record: Record) -> str:
    settings = record.settings
    runs = counted(settings.get("runs", len(record.cells[0].runs) if record.cells else 0), "run")
    protocol = settings.get("protocol") or settings.get("setup", {}).get("protocol")
    return f"{runs}, {PROTOCOLS[protocol]}" if protocol else runs
