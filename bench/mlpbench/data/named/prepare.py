"""Upstream files to the one file that mlpbench keeps for each dataset."""

import gzip
import lzma
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mlpbench.arrays import Array, BoolArray
from mlpbench.data.named.scaling import scale_digits
from mlpbench.data.table import SCALINGS

HARD_SERIES = 4


def ripley(sources: Sequence[Path], file: BinaryIO) -> None:
    rows = [line.split() for source in sources for line in _lines(source)[1:]]
    _write_csv(file, ["xs", "ys"], rows)


def ionosphere(sources: Sequence[Path], file: BinaryIO) -> None:
    _write_csv(file, [f"a{number:02}" for number in range(1, 35)], [line.split(",") for line in _lines(sources[0])])


def tictactoe(sources: Sequence[Path], file: BinaryIO) -> None:
    squares = [f"{row}_{column}" for row in ("top", "middle", "bottom") for column in ("left", "middle", "right")]
    _write_csv(file, squares, [line.split(",") for line in _lines(sources[0])])


def mnist(sources: Sequence[Path], file: BinaryIO) -> None:
    train_images, train_labels, test_images, test_labels = map(read_idx, sources)
    train, test = np.arange(len(train_labels)), np.arange(len(test_labels))
    # Where MNIST's makers put the digits of NIST's series 4; QMNIST's labels agree on every row.
    is_hard = np.concatenate([(train % 2 == 0) & (train < 58_100), test < 5_001])
    _write_digits(file, np.concatenate([train_images, test_images]), np.append(train_labels, test_labels), is_hard)


def xnist(sources: Sequence[Path], file: BinaryIO) -> None:
    images, details = map(read_idx, sources)
    labels, series = details[:, 0], details[:, 1]
    in_contest = series <= HARD_SERIES
    _write_digits(file, images[in_contest], labels[in_contest], series[in_contest] == HARD_SERIES)


def read_idx(path: Path) -> Array:
    with (lzma.open if path.suffix == ".xz" else gzip.open)(path) as stream:
        content = stream.read()
    kind, axes = {0x08: "u1", 0x0C: ">i4"}[content[2]], content[3]
    shape = np.frombuffer(content, ">i4", axes, offset=4)
    return np.frombuffer(content, kind, offset=4 + 4 * axes).reshape(shape)


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="ascii").strip().splitlines()


def _write_csv(file: BinaryIO, features: list[str], rows: list[list[str]]) -> None:
    file.write("".join(",".join(row) + "\n" for row in [[*features, "class"], *rows]).encode())


def _write_digits(file: BinaryIO, images: Array, labels: Array, is_hard: BoolArray) -> None:
    # A digit's two scalings lie side by side, where the compressor sees how alike they are.
    scaled = np.stack([scale_digits(images, scaling == "distorting") for scaling in SCALINGS], axis=1)
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in {"images": scaled, "labels": labels.astype(np.uint8), "is_hard": is_hard}.items():
            # An .npz with no timestamps, and LZMA, which packs these images tighter than NumPy's deflate.
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_LZMA
            with archive.open(entry, "w") as member:
                np.save(member, array)
