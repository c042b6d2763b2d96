"""Draw results/auto-committee/trust.png from the predictions of `suite uci --method auto_committee --out FOLDER`.

python bench/studies/trust_plot.py FOLDER
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from mlpbench.data.datasets.collections import collections

BINS = np.array([0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1])
REJECTED = np.linspace(0, 0.5, 26)

folder = Path(sys.argv[1])
tables = []
for name in collections()["uci-evaluation"].names:
    (path,) = folder.glob(f"**/*{name.removeprefix('uci/')}/predictions.csv.gz")
    rows = pd.read_csv(path, dtype={"label": str, "predicted": str}, keep_default_na=False)
    rows = rows[rows.method != "majority"]
    top = rows.filter(regex="^p_").max(axis=1)
    tables.append(
        rows[["method"]].assign(dataset=name, top=top, right=rows.label == rows.predicted, weight=1 / len(rows))
    )

figure, (reliability, rejection) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
reliability.plot([0.3, 1], [0.3, 1], color="grey", linewidth=0.8)
for method, rows in pd.concat(tables).groupby("method"):
    bins = [part for _, part in rows.groupby(pd.cut(rows.top, BINS), observed=True)]
    said, came_true = ([np.average(part[key], weights=part.weight) for part in bins] for key in ("top", "right"))
    reliability.plot(said, came_true, marker="o", label=method)
    ordered = [part.sort_values("top", kind="stable").right for _, part in rows.groupby("dataset")]
    errors = [np.mean([1 - right[int(share * len(right)) :].mean() for right in ordered]) for share in REJECTED]
    rejection.plot(100 * REJECTED, 100 * np.array(errors), label=method)
reliability.set(title="Reliability", xlabel="top probability", ylabel="share that is right")
rejection.set(title="Error against rejection", xlabel="least sure rows rejected, %", ylabel="error on the rest, %")
reliability.legend()
figure.savefig("results/auto-committee/trust.png", dpi=110)
