"""How a file was read."""

from typing import Any

from mlpbench.core.wording import counted
from mlpbench.report.table import TextTable

SHOWN_CLASSES = 6


def one_line(name: str, description: dict[str, Any]) -> str:
    classes = [f"{label} {rows:,}" for label, rows in description["classes"].items()]
    listed = ", ".join(classes[:SHOWN_CLASSES]) + (", ..." if len(classes) > SHOWN_CLASSES else "")
    if description["target_range"]:
        listed = "from {:,.6g} to {:,.6g}".format(*description["target_range"])
    extras = [counted(description["test_rows"], "test row")] if description["test_rows"] else []
    extras += [f"{len(description[kind])} {kind}" for kind in ("ignored", "constant") if description[kind]]
    if unused := sum(column["left_out"] not in (None, "constant") for column in description["columns"]):
        extras.append(f"{unused} left out")
    counts = [counted(description["rows"], "row"), counted(description["features"], "feature")]
    counts.append(counted(description["missing_cells"], "missing cell"))
    layout = f"{description['format']}, {'with' if description['header'] else 'no'} header"
    target = f"target {description['target']}: {listed} ({description['task']})"
    return f"{name} ({layout}): {', '.join([*counts, *extras])}; {target}"


def inspection_table(name: str, description: dict[str, Any]) -> TextTable:
    def kind(column: dict[str, Any]) -> str:
        if column["left_out"]:
            return f"{column['left_out']}, left out"
        return f"text, {column['categories']:,} categories" if column["categories"] else str(column["kind"])

    rows = [
        [column["name"], kind(column), f"{column['missing']} missing" if column["missing"] else ""]
        for column in description["columns"]
    ]
    rows += [[ignored, "ignored", ""] for ignored in description["ignored"]]
    rows += [
        [description["target"], "target", description["task"]],
        *([label, "class", counted(count, "row")] for label, count in description["classes"].items()),
    ]
    return TextTable(one_line(name, description), ["name", "read as", "count"], rows, description["splits"])
