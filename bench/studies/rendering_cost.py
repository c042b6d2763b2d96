"""What FEMNIST's coarse rendering costs a net, tried on MNIST, whose digits are finer.

    python bench/studies/rendering_cost.py FOLDER

FOLDER holds MNIST's training images. Each digit is enlarged to a black-and-white scan of NIST's size. That is
scaled to 8×8 directly, as the authors did, and by way of FEMNIST's 28×28, as `nist-1992` is.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from mlpbench.core.arrays import Array
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Estimate
from mlpbench.data.datasets.load import load_digits
from mlpbench.data.datasets.prepare import SCAN_SIDE, read_idx, restore_scans, scale_digits
from mlpbench.methods.codes import one_hot
from mlpbench.methods.ensembles.members import train_member
from mlpbench.nets.net import Rows, Trial
from mlpbench.papers.committees.protocol import committee_setup

DIGITS, RUNS = 40_000, 10
ENLARGED_SIDE = 64  # which makes a digit about 45 pixels tall, as in NIST's scans


def resized(images: Array, side: int) -> Array:
    return np.array([Image.fromarray(image).resize((side, side), Image.Resampling.LANCZOS) for image in images])


def both_ways(images: Array) -> Array:
    """[digit, directly or not, 64]."""
    margin = ((SCAN_SIDE - ENLARGED_SIDE) // 2,) * 2
    scans = np.pad(np.uint8(255) * (resized(images, ENLARGED_SIDE) > 127), [(0, 0), margin, margin])
    return np.stack([scale_digits(one, True) for one in (scans, restore_scans(resized(scans, 28)))], axis=1)


def hard_error(x: Array, labels: Array, is_hard: Array, seed: Seed) -> float:
    setup, main = committee_setup("nist", "plain"), np.flatnonzero(~is_hard)
    ends = np.cumsum([setup.split.train, setup.split.validation])
    train, validation, _ = np.split(main[seed.child("split").permutation(len(main))], ends)
    rows = Rows(x / 255, labels)
    trial = Trial(rows.take(train), rows.take(validation), 10, setup.schedule, seed)
    member = train_member(trial, setup.hidden, "logistic", one_hot(10), seed)
    return 100 * float(np.mean(member.similarity(rows.x[is_hard]).argmax(axis=1) != labels[is_hard]))


if __name__ == "__main__":
    images = read_idx(Path(sys.argv[1]) / "train-images-idx3-ubyte.gz")[:DIGITS]
    x = np.concatenate([both_ways(chunk) for chunk in np.split(images, DIGITS // 1000)])
    mnist = load_digits("nist")
    labels, is_hard = mnist.labels[:DIGITS], mnist.is_hard[:DIGITS]
    direct, coarse = np.array(
        [[hard_error(x[:, way], labels, is_hard, Seed(n)) for n in range(RUNS)] for way in (0, 1)]
    )
    low, high = Estimate.of_mean((coarse - direct).tolist()).interval
    print(f"A net errs on {direct.mean():.2f}% of the hard digits, and on {coarse.mean():.2f}% by way of 28×28.")
    print(f"The 95% interval of the difference, over {RUNS} runs, is {low:.2f} to {high:.2f} points.")
