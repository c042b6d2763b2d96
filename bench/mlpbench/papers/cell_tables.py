"""What both papers' tables share: marks for verdicts, and words for settings and for an audit's variations."""

from collections import Counter
from collections.abc import Sequence

from mlpbench.core.records.record import Cell, Params, Record
from mlpbench.core.wording import counted, listed
from mlpbench.papers.names import PROTOCOLS, parameter_name
from mlpbench.report.cells import value_of
from mlpbench.report.table import BLANK_MARK

MARKS = {"consistent": "=", "above": "↑", "below": "↓", "calibrated": "†"}
MARKS_NOTE = "Ours is: = consistent with the paper's, ↑ above, ↓ below; † calibrated on it, so no evidence."


def tally(cells: Sequence[Cell]) -> str:
    verdicts = Counter(cell.verdict for cell in cells if cell.published)
    if None in verdicts:
        return "One run gives no spread, and so no verdicts."
    fates = {
        "consistent": f"match {verdicts['consistent']} of them",
        "below": f"fall below {verdicts['below']}",
        "above": f"exceed {verdicts['above']}",
    }
    ours = listed(words for verdict, words in fates.items() if verdicts[verdict] or verdict == "consistent")
    answer = f"The paper gives {counted(verdicts.total(), 'number')}. We {ours}."
    if calibrated := verdicts["calibrated"]:
        answer += f" We calibrated settings on the other {calibrated}, which is no evidence."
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
