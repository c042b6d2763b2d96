"""Things in a table that are legal, but probably not what its owner meant."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.data.dataset import Column, Table
from mlpbench.data.files.features import Cells

MIN_ROWS = 10  # fewer can look like anything
MANY_LEVELS = 50
_TARGET_NAMES = ("class", "label", "target")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|row|no|key|unnamed)($|[\W_]))|[a-z]I[dD]$")


def table_warnings(whole: Table, varying: Table) -> Iterator[str]:
    """`varying` is the whole table without its constant columns."""
    training_rows = slice(None) if whole.is_test is None else ~whole.is_test
    for column, values in zip(varying.columns, varying.values.T, strict=True):
        yield from column_warnings(column, values[training_rows], whole.labels[training_rows])
    kept = set(varying.columns)
    for column, values in zip(whole.columns, whole.values.T, strict=True):
        if column not in kept and len(np.unique(values[training_rows])) > 1:
            yield (
                f"Column {column.name!r} has one number and blanks, so it is left out; "
                "if a blank means no, pass it to --text."
            )
    yield from overlap_warnings(varying)


def column_warnings(column: Column, values: FloatArray, labels: IntArray) -> Iterator[str]:
    known = ~np.isnan(values)
    values, labels = values[known], labels[known]
    if len(values) < MIN_ROWS:
        return
    distinct, codes = np.unique(values, return_inverse=True)
    spellings: dict[str, str] = {}
    for level in column.levels or ():
        if (first := spellings.setdefault(_plain(level), level)) != level:
            yield f"Column {column.name!r} has both {first!r} and {level!r}, which count as two categories."
            break
    remedy = "leave it out with --ignore"
    if len(distinct) == len(values) and (column.levels is not None or _numbers_the_rows(column, values)):
        yield f"Column {column.name!r} looks like a row identifier; {remedy}."
    elif _gives_away(column, codes, labels):
        yield f"Column {column.name!r} alone gives the label in every row, so it may leak it; {remedy}."
    elif column.levels is not None and len(distinct) > min(MANY_LEVELS, len(values) // 2):
        yield (
            f"Column {column.name!r} is read as text with {len(distinct):,} categories, such as "
            f"{column.levels[0][:20]!r}; if it holds dates or amounts, make them plain numbers, or {remedy}."
        )


def label_warnings(classes: tuple[str, ...], counts: IntArray) -> Iterator[str]:
    for (a, a_rows), (b, b_rows) in combinations(zip(classes, counts, strict=True), 2):
        plain_a, plain_b = _plain(a), _plain(b)
        same_digits = re.findall(r"\d+", a) == re.findall(r"\d+", b)
        # A slip of the hand is rare beside the right spelling; male and female are both common.
        lopsided = 4 * min(a_rows, b_rows) <= max(a_rows, b_rows) and len(classes) > 2
        if same_digits and (
            plain_a == plain_b or (lopsided and SequenceMatcher(None, plain_a, plain_b).ratio() > 0.65)
        ):
            yield f"Labels {a!r} and {b!r} look like misspellings of each other, and count as two classes."


def merge_warnings(target: Cells, classes: tuple[str, ...], labels: IntArray) -> Iterator[str]:
    """1.1 and 1.10 are one number, but may be two codes."""
    spellings, codes = target.distinct()
    if merged := [code for code, spelling in enumerate(spellings) if spelling not in classes]:
        kept = classes[labels[np.argmax(codes == merged[0])]]
        yield (
            f"Labels {kept!r} and {spellings[merged[0]]!r} are the same number, and count as one class; "
            f"to keep them apart, pass {target.name!r} to --text."
        )


def overlap_warnings(table: Table) -> Iterator[str]:
    """Some rows repeat by chance where features are discrete, so only a majority is suspect."""
    if table.is_test is None:
        return
    keys = np.array([hash((row.tobytes(), label)) for row, label in zip(table.values, table.labels, strict=True)])
    seen = np.isin(keys[table.is_test], keys[~table.is_test])
    if 2 * seen.sum() > len(seen):
        yield (
            f"{seen.sum():,} of the {len(seen):,} test rows are in the training file too; "
            "if they are copies, the scores are too high."
        )


def target_warnings(target: str, features: list[str]) -> Iterator[str]:
    """For a target that was taken by its position."""
    likelier = [name for name in features if name.casefold() in _TARGET_NAMES]
    if likelier and target.casefold() not in _TARGET_NAMES:
        yield f"The target is {target!r}, though there is a column {likelier[0]!r}; to predict that, use --target."


def _plain(spelling: str) -> str:
    """Without case, letter width and punctuation; signs stay, for they tell A+ from A-."""
    return re.sub(r"[\s_.'\"]|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", spelling).casefold())


def _numbers_the_rows(column: Column, values: FloatArray) -> bool:
    if (values != values.round()).any():
        return False
    return bool(np.ptp(values) == len(values) - 1 or (np.diff(values) > 0).all() or _ID_NAME.search(column.name))


def _gives_away(column: Column, codes: IntArray, labels: IntArray) -> bool:
    classes, levels = int(np.count_nonzero(np.bincount(labels))), int(codes.max()) + 1
    label_of = np.zeros(levels, labels.dtype)
    label_of[codes] = labels
    if classes < 2 or (label_of[codes] != labels).any():
        return False
    changes = np.count_nonzero(np.diff(label_of))
    return bool(levels <= max(classes, len(labels) // MIN_ROWS) or (column.levels is None and changes == classes - 1))
