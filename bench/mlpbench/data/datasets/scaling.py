"""Digits to 8×8 with 256 greys: crop to the ink, then resample by area."""

import numpy as np

from mlpbench.core.arrays import Array, IntArray

SIDE = 8
SCAN_SIDE = 128  # of NIST's black-and-white images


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
