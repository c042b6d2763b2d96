"""Wall time and memory of each command, its Python twin and its peer, on a small and a large made-up table.

    python bench/studies/commands.py [COMMAND...]

With no name it times them all, and writes results/commands.csv. Each contender is a whole process, with both its
imports and its files. They take turns until they have had ten seconds, and each keeps its best time.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from mlpbench.core.arrays import FloatArray

SECONDS_FOR_TURNS, SECONDS_BETWEEN_LOOKS = 10, 0.01
SUITE_FILES = 4

READ = "import mlpbench as m; X, y = m.read_table('table.csv')\n"
LIGHTGBM_FITS_TWICE = """
import lightgbm, pandas, pickle
X = pandas.read_csv('table.csv'); y = X.pop('churned')
X = X.astype(dict.fromkeys(X.select_dtypes(exclude='number'), 'category'))
held = len(X) // 5
print(lightgbm.LGBMClassifier(verbose=-1).fit(X[held:], y[held:]).score(X[:held], y[:held]))
pickle.dump((lightgbm.LGBMClassifier(verbose=-1).fit(X, y), X.dtypes.to_dict()), open('peer', 'wb'))
"""
LIGHTGBM_ANSWERS = """
import pandas, pickle
model, types = pickle.load(open('peer', 'rb'))
X = pandas.read_csv('table.csv', dtype=types, usecols=list(types))
pandas.DataFrame(model.predict_proba(X)).to_csv('their-answers.csv')
"""


class Size(NamedTuple):
    rows: int
    numbers: int
    levels: tuple[int, ...]  # of each column of categories
    experiment_rows: int  # for `sweep`, `compare` and `suite`, which train hundreds of nets
    options: dict[str, int]  # of those


SIZES = {
    "small": Size(1000, 13, (2, 3, 5), 1000, {}),
    "large": Size(300_000, 26, (2, 6, 9, 17, 30), 30_000, {"runs": 2, "max_epochs": 30}),
}


class Case(NamedTuple):
    name: str
    arguments: str
    twin: str = ""
    peer: str = ""


def cases(size: Size) -> Iterator[Case]:
    """Later ones read the files that earlier ones wrote."""
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in size.options.items())
    yield Case("inspect", "inspect table.csv", READ, "import pandas; pandas.read_csv('table.csv').describe()")
    for effort, peer in (("quick", LIGHTGBM_FITS_TWICE), ("full", "")):
        yield Case(
            f"train --effort {effort}",
            f"train table.csv --effort {effort} --out {effort}",
            f"{READ}m.save_model(m.AutoCommitteeClassifier(effort='{effort}', n_jobs=-1).fit(X, y), 'twin')",
            peer,
        )
    yield Case(
        "predict",
        "predict full table.csv --output answers.csv",
        "import mlpbench as m, pandas; X = pandas.read_csv('table.csv').iloc[:, :-1]\n"
        "pandas.DataFrame(m.load_model('full').predict_proba(X)).to_csv('their-answers.csv')",
        LIGHTGBM_ANSWERS,
    )
    yield Case("explain", "explain full table.csv --out new")
    yield Case("sweep --grid quick", f"sweep --dataset part.csv --grid quick {flags} --out new")
    yield Case(
        "compare",
        f"compare part.csv {flags} --out compared --fresh",
        f"import mlpbench as m; m.compare(*m.read_table('part.csv'), out='new', **{size.options})",
    )
    yield Case(
        "suite",
        f"suite parts {flags} --out new",
        f"import mlpbench as m; m.suite('parts', out='new', **{size.options})",
    )
    yield Case("check", "check compared")
    yield Case("diff", "diff compared compared")
    yield Case(
        "show --format html",
        "show compared --format html",
        "import mlpbench as m; m.format_record(m.read_record('compared'), 'html')",
    )


def made_up_table(rows: int, numbers: int, categories: Sequence[int]) -> tuple[pd.DataFrame, FloatArray]:
    """Numbers of several scales and roundings, with a few gaps; categories of unequal shares; and a target."""
    random = np.random.default_rng(rows)
    z = random.normal(size=(rows, numbers))
    signal = z[:, 0] * z[:, 1] + np.sin(2 * z[:, 2]) + (z[:, 3] > 0.4) + z[:, 4:9].mean(axis=1)
    table = pd.DataFrame({f"amount_{j}": (z[:, j] * 10 ** (j % 4)).round(1 + j % 3) for j in range(numbers)})
    table.loc[random.random(rows) < 0.03, "amount_5"] = np.nan
    for j, levels in enumerate(categories):
        codes = (levels * random.random(rows) ** 2).astype(int)
        signal += 0.4 * random.normal(size=levels)[codes]
        table[f"kind_{j}"] = np.array([f"type {code}" for code in range(levels)])[codes]
    return table, signal + random.logistic(0, 0.4, rows)


def write_tables(size: Size, folder: Path) -> None:
    table, y = made_up_table(size.rows, size.numbers, size.levels)
    table["churned"] = np.where(y > 0.5, "yes", "no")
    table.to_csv(folder / "table.csv", index=False)
    table[: size.experiment_rows].to_csv(folder / "part.csv", index=False)
    (folder / "parts").mkdir()
    for number in range(SUITE_FILES):
        table[number : size.experiment_rows : SUITE_FILES].to_csv(folder / "parts" / f"{number}.csv", index=False)


def measured(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the most megabytes that it was seen to hold."""
    shutil.rmtree(folder / "new", ignore_errors=True)
    started, most = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        process = psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                most = max(most, process.memory_info().rss)
            time.sleep(SECONDS_BETWEEN_LOOKS)
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{(folder / 'log').read_text()}")
    return time.perf_counter() - started, most / 1e6


def timed(case: Case, folder: Path) -> dict[str, float]:
    contenders = {"command": ["-m", "mlpbench", *case.arguments.split()]}
    contenders |= {name: ["-c", code] for name, code in (("twin", case.twin), ("peer", case.peer)) if code}
    turns, started = [], time.perf_counter()
    while time.perf_counter() - started < SECONDS_FOR_TURNS:
        turns.append({name: measured(arguments, folder) for name, arguments in contenders.items()})
    best = {name: min(turn[name] for turn in turns) for name in contenders}
    return {f"{name}, s": round(best[name][0], 2) for name in best} | {"MB": round(best["command"][1])}


if __name__ == "__main__":
    rows, asked = [], sys.argv[1:]
    for name, size in SIZES.items():
        with TemporaryDirectory() as folder:
            write_tables(size, Path(folder))
            for case in (case for case in cases(size) if case.name.split()[0] in asked or not asked):
                rows.append({"table": name, "job": case.name} | timed(case, Path(folder)))
                print(rows[-1], flush=True)
    if not asked:
        pd.DataFrame(rows).to_csv(Path(__file__).parents[2] / "results" / "commands.csv", index=False)
