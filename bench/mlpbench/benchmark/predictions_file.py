"""Every method's answer to every test row, as one table."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.benchmark.results import BenchmarkResult
from mlpbench.core.arrays import Array
from mlpbench.core.atomic import atomic_write
from mlpbench.core.wording import csv_field

PREDICTIONS_FILE = "predictions.csv.gz"


def write_predictions(results: BenchmarkResult, folder: Path) -> None:
    """Lines are formatted directly, which is several times as fast as a CSV writer on millions of them."""
    splits = results.benchmark.splits
    names = np.array([csv_field(name) for name in splits.table.classes], object)

    def spelled(targets: Array) -> list[Any]:
        return list((names[targets] if len(names) else targets).tolist())

    header = ["run", "row", "method", "label", "predicted", *(csv_field(f"p_{name}") for name in splits.table.classes)]
    numbers = np.arange(len(splits.table)) if splits.table.row_numbers is None else splits.table.row_numbers
    test_rows = [numbers[splits.test_rows(run)].tolist() for run in range(results.benchmark.runs)]
    with atomic_write(folder / PREDICTIONS_FILE) as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
        packed.write(",".join(header).encode() + b"\n")
        for method, runs in results.answers.items():
            for run, (answered, rows) in enumerate(zip(runs, test_rows, strict=True)):
                columns = [rows, [csv_field(method)] * len(rows), spelled(answered.labels), spelled(answered.predicted)]
                chances = "," * len(names)
                if answered.probabilities is not None:
                    columns += answered.probabilities.T.tolist()
                    chances = ",%.12g" * len(names)
                line = f"{run},%d,%s,%s,%s{chances}\n"
                packed.write("".join([line % fields for fields in zip(*columns, strict=True)]).encode())
