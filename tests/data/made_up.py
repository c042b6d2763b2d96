"""Tables whose rows depend on one another, and a way to read one."""

import numpy as np
import pandas as pd

from mlpbench.data.source import FileSource


def read(frame, **options):
    frame.to_csv("data.csv", index=False)
    return FileSource(path="data.csv", **options).reading


def shuffled(frame):
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


def growth(days=300):
    rng = np.random.default_rng(0)
    promo = rng.integers(2, size=days)
    sales = 100 + np.arange(days) + 20 * promo + 5 * rng.normal(size=days)
    return pd.DataFrame({"date": pd.date_range("2023-01-01", periods=days), "promo": promo, "sales": sales.round(2)})


def panel(shops=8, days=40, name="shop"):
    """Shop by shop, and day by day within each."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            name: np.repeat([f"s{number}" for number in range(shops)], days),
            "date": np.tile(pd.date_range("2023-01-01", periods=days), shops),
            "rain": rng.normal(size=shops * days).round(3),
        }
    )
    level = np.repeat(rng.normal(size=shops), days)
    return frame.assign(sales=(level + frame["rain"] + rng.normal(size=len(frame))).round(3))


def visits(people=40, each=8, name="person"):
    """A person's score has nothing to do with the columns, which do tell who it is."""
    rng = np.random.default_rng(0)

    def by_person(values):
        return np.repeat(values, each)

    rows = people * each
    return pd.DataFrame(
        {
            name: by_person(101 + np.arange(people)),
            "age": by_person(rng.integers(40, 90, people)),
            "height": by_person(rng.integers(150, 200, people)),
            "pitch": (by_person(rng.normal(150, 30, people)) + rng.normal(size=rows)).round(2),
            "score": (by_person(rng.normal(30, 8, people)) + 0.5 * rng.normal(size=rows)).round(2),
        }
    )


def noise(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(4), columns=["a", "b"])
    return frame.assign(y=rng.choice(["no", "yes"], rows))
