"""Upstream files to the one file that mlpbench keeps for each dataset.

Digits become 8×8 with 256 greys: cropped to the ink, and then resampled by area.
"""

import gzip
import lzma
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, IntArray
from mlpbench.data.table import SCALINGS

HARD_SERIES = 4
CHUNK = 1_000  # digits that are scaled at once

SIDE = 8
SCAN_SIDE = 128  # of NIST's black-and-white images


def ripley(sources: Sequence[Path], file: BinaryIO) -> None:
    rows = [line.split() for source in sources for line in _lines(source)[1:]]
    _write_csv(file, ["xs", "ys"], rows)


def ionosphere(sources: Sequence[Path], file: BinaryIO) -> None:
    _write_csv(file, [f"a{number:02}" for number in range(1, 35)], [line.split(",") for line in _lines(sources[0])])


def tictactoe(sources: Sequence[Path], file: BinaryIO) -> None:
    squares = [f"{row}_{column}" for row in ("top", "middle", "bottom") for column in ("left", "middle", "right")]
    _write_csv(file, squares, [line.split(",") for line in _lines(sources[0])])


def femnist(sources: Sequence[Path], file: BinaryIO) -> None:
    with np.load(sources[0]) as arrays:
        images, labels, series, writers = (arrays[name] for name in ("images", "labels", "hsf", "writer"))
    _write_digits(file, map(restore_scans, _in_chunks(images)), labels, series == HARD_SERIES, writers)


def mnist(sources: Sequence[Path], file: BinaryIO) -> None:
    train_images, train_labels, test_images, test_labels = map(read_idx, sources)
    train, test = np.arange(len(train_labels)), np.arange(len(test_labels))
    # Where MNIST's makers put the digits of NIST's series 4; QMNIST's labels agree on every row.
    is_hard = np.concatenate([(train % 2 == 0) & (train < 58_100), test < 5_001])
    images = np.concatenate([train_images, test_images])
    _write_digits(file, _in_chunks(images), np.append(train_labels, test_labels), is_hard)


def xnist(sources: Sequence[Path], file: BinaryIO) -> None:
    images, details = map(read_idx, sources)
    in_contest = details[:, 1] <= HARD_SERIES
    labels, series, writers = details[in_contest, :3].T
    _write_digits(file, _in_chunks(images[in_contest]), labels, series == HARD_SERIES, writers)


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


def _in_chunks(images: Array) -> list[Array]:
    return [images[first : first + CHUNK] for first in range(0, len(images), CHUNK)]


def _write_digits(
    file: BinaryIO, chunks: Iterable[Array], labels: Array, is_hard: BoolArray, writers: Array | None = None
) -> None:
    # A digit's two scalings lie side by side, where the compressor sees how alike they are.
    scaled = [np.stack([scale_digits(chunk, one == "distorting") for one in SCALINGS], axis=1) for chunk in chunks]
    arrays = {"images": np.concatenate(scaled), "labels": labels.astype(np.uint8), "is_hard": is_hard}
    if writers is not None:
        arrays["writers"] = writers.astype(np.int16)
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            # An .npz with no timestamps, and LZMA, which packs these images tighter than NumPy's deflate.
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_LZMA
            with archive.open(entry, "w") as member:
                np.save(member, array)


def restore_scans(images: Array) -> Array:
    """Undo FEMNIST's shrinking of NIST's frames to 28×28, as far as that can be done.

    Its filter leaves faint ringing around a digit, which a crop would take for ink. So each image is enlarged again,
    and cut at half its strongest ink.
    """
    from PIL import Image  # only `fetch` needs it

    size = (SCAN_SIDE, SCAN_SIDE)
    enlarged = np.array([Image.fromarray(image).resize(size, Image.Resampling.LANCZOS) for image in images])
    return np.asarray(enlarged >= enlarged.max(axis=(1, 2), keepdims=True) / 2, np.uint8) * np.uint8(255)


def scale_digits(images: Array, distorting: bool) -> Array:
    """[digit, height, width] to [digit, 64]: stretched to all four borders, or centred in a square."""
    top, bottom = _ink_extent(images.max(axis=2) > 0)
    left, right = _ink_extent(images.max(axis=1) > 0)
    height, width = bottom - top, right - left
    if not distorting:
        height = width = np.maximum(height, width)
    down = _overlaps(top + bottom, height, images.shape[1])
    across = _overlaps(left + right, width, images.shape[2])
    # Whole numbers throughout, so the products are exact and the same on every machine.
    ink = (down @ images @ across.transpose(0, 2, 1)).astype(np.int64).reshape(len(images), -1)
    area = (4 * height * width)[:, None]
    return np.asarray((2 * ink + area) // (2 * area), np.uint8)


def _ink_extent(has_ink: Array) -> tuple[IntArray, IntArray]:
    return has_ink.argmax(axis=1), has_ink.shape[1] - has_ink[:, ::-1].argmax(axis=1)


def _overlaps(twice_centre: IntArray, length: IntArray, pixels: int) -> Array:
    """[digit, cell, pixel]: how much of each pixel lies in each cell, in sixteenths of a pixel."""
    cells = (SIDE * (twice_centre - length))[:, None] + 2 * length[:, None] * np.arange(SIDE + 1)
    edges = 2 * SIDE * np.arange(pixels + 1)
    overlap = np.minimum(cells[:, 1:, None], edges[1:]) - np.maximum(cells[:, :-1, None], edges[:-1])
    return np.asarray(np.maximum(overlap, 0), np.float64)
