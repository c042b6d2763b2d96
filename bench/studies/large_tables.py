"""How long 200,000 rows take to answer, beside default LightGBM; and how training time grows with the columns.

    python bench/studies/large_tables.py

The contenders take turns, and each keeps its best wall time. From a file, each is a whole process that reads the rows
and writes its answers.
"""

import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np

from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor, read_table, save_model
from mlpbench.speed.race import Timed, in_turns

ROWS, ROUNDS = 200_000, 3
SETS = {"diamonds": "regression", "protein": "regression", "bank-marketing": "classes", "steel-plates": "classes"}
PEER_FROM_A_FILE = """
import pickle, sys, pandas
model, types = pickle.load(open(sys.argv[1], "rb"))
rows = pandas.read_csv(sys.argv[2], dtype=types)
answers = model.predict_proba(rows) if hasattr(model, "classes_") else model.predict(rows)
pandas.DataFrame(answers).to_csv(sys.argv[3], index=False)
"""


def best_seconds(contenders: Sequence[Callable[[], object]]) -> list[float]:
    return [min(times) / 1e6 for times in in_turns([Timed(one) for one in contenders], ROUNDS)]


def command(*arguments: object) -> Callable[[], object]:
    return partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True)


def many_rows(name: str, folder: Path) -> None:
    X, y = read_table(f"medium/{name}")
    is_regression = SETS[name] == "regression"
    kind: Any = AutoCommitteeRegressor if is_regression else AutoCommitteeClassifier
    peer = (lightgbm.LGBMRegressor if is_regression else lightgbm.LGBMClassifier)(verbose=-1).fit(X, y)
    ours = [kind(effort=effort).fit(X, y) for effort in ("quick", "full")]
    rows, file, out = X.sample(ROWS, replace=True, random_state=0), folder / "rows.csv", folder / "answers.csv"
    rows.to_csv(file, index=False)
    (folder / "peer").write_bytes(pickle.dumps((peer, dict.fromkeys(X.select_dtypes("category"), "category"))))
    commands = [command("-c", PEER_FROM_A_FILE, folder / "peer", file, folder / "peer.csv")]
    for model in ours:
        save_model(model, folder / model.effort)
        commands.append(command("-m", "mlpbench", "predict", folder / model.effort, file, "--output", out))
    for source, contenders in (
        ("DataFrame", [partial(one.predict, rows) for one in (peer, *ours)]),
        ("file", commands),
    ):
        theirs, quick, full = best_seconds(contenders)
        print(
            f"{name}, from a {source}: LightGBM {theirs:.2f} s; quick {quick / theirs:.2f}×, full {full / theirs:.2f}×"
        )


def many_columns(kind: Any) -> None:
    X = np.random.default_rng(0).normal(size=(3000, 301))
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + 0.3 * X[:, -1]
    target = y if kind is AutoCommitteeRegressor else y > 0
    narrow, wide = best_seconds([partial(kind().fit, X[:, :columns], target) for columns in (30, 300)])
    print(f"{kind.__name__}, 3,000 rows: {narrow:.1f} s on 30 columns, and {wide / narrow:.1f}× that on 300")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in SETS:
        with TemporaryDirectory() as folder:
            many_rows(name, Path(folder))
    for kind in (AutoCommitteeRegressor, AutoCommitteeClassifier):
        many_columns(kind)
