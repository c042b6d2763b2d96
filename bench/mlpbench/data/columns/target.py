"""The target: whether it holds classes or numbers, its labels, and which column it should be."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.dtypes import StringDType

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.metrics import CLASSIFICATION, REGRESSION, TASKS, TaskType
from mlpbench.core.stats.ranks import rank_correlation, ranks_of
from mlpbench.core.wording import some
from mlpbench.data.columns import numbers
from mlpbench.data.columns.cells import Cells, factorized
from mlpbench.data.columns.numbers import varies
from mlpbench.data.formats.sheet import MAX_CLASSES, MAX_TARGET, Sheet
from mlpbench.data.warnings.labels import is_target_name

# More values than this, not all of them whole, are measurements.
MAX_FRACTIONAL_CLASSES = 10

FEWEST_COUNTS, MOST_SURE_CLASSES = 4, 10
ROWS_OF_A_CLASS = 5  # with fewer for most values, there are no classes to learn
PROBED_COLUMNS = 30
THINNING, UNEVEN = 0.6, 4  # how steadily values get rarer away from the commonest; and how much rarer the rarest is
TELLING_SHARE, TELLING_RATIO = 0.1, 3  # of a column's variance between the values; and Fisher's F
_NAMES_A_COUNT = re.compile(r"(?i)^(n|num|number[ _]of)[ _][^\W\d]|(^|[\W_])(counts?|cnt)$")
_NAMES_A_CLASS = re.compile(r"(?i)(^|[\W_])(class|label|code|id|type|category|digit|species|cluster)$")


def task_of(cells: Cells, as_text: bool, columns: Iterable[FloatArray]) -> TaskType:
    """Classes, unless the options say otherwise or the target holds quantities. It refuses what suits neither.

    `columns` are the features' numbers, which are read only if they are needed.
    """
    if (missing := cells.missing_rows).any():
        raise cells.refuse(
            missing,
            f"is a missing label ({missing.sum()} in all); leave such rows out with --drop-unlabelled, choose another "
            "--target, or name a real class with --not-missing",
        )
    given = TASKS.get(cells.options.task or "")
    if given is CLASSIFICATION or (as_text and not given):
        return CLASSIFICATION
    spellings, codes = cells.distinct
    values = np.array([numbers.parse_either(spelling) for spelling in spellings], np.float64)
    if np.isinf(values).any():
        raise cells.refuse(np.isinf(values)[codes], "is infinite; correct it")
    is_word = np.isnan(values)
    if not given and not look_continuous(values[~is_word], len(codes)):
        could_count = not (is_word.any() or cells.options.counts_are_classes)
        return REGRESSION if could_count and are_quantities(cells.name, values[codes], columns) else CLASSIFICATION
    if not is_word.any():
        return REGRESSION
    could_be_classes = len(spellings) <= min(MAX_CLASSES, len(codes) // 2)
    if not given and (could_be_classes or 2 * is_word.sum() > len(is_word)):
        return CLASSIFICATION
    raise cells.refuse(
        is_word[codes],
        "is text in a target of numbers; correct it, or name it with --missing and pass --drop-unlabelled; "
        "or pass --task classification",
    )


def look_continuous(values: FloatArray, rows: int) -> bool:
    count, fractional = len(np.unique(values)), bool((values != values.round()).any())
    mostly_distinct = 2 * count > rows and count > (2 if fractional else MAX_FRACTIONAL_CLASSES)
    return mostly_distinct or count > (MAX_FRACTIONAL_CLASSES if fractional else MAX_CLASSES)


def check_regression_target(y: FloatArray, name: str) -> None:
    """Those of the training rows."""
    if not varies(y):
        raise InputError(f"{name} is constant, so there is nothing to estimate; choose another target")
    if np.abs(y).max() > MAX_TARGET:
        raise InputError(f"{name} passes the limit of {MAX_TARGET:g}; give it in a larger unit")


def read_classes(cells: Cells, as_text: bool) -> tuple[tuple[str, ...], IntArray]:
    """The classes in the file's spelling, and each row's class. 1, 1.0 and +1 are one class, unless read as text."""
    spellings, codes = cells.distinct
    values = [numbers.parse_either(spelling) for spelling in spellings]
    known = [value for value in values if value is not None]
    if len(known) == len(values) and not as_text:
        first: dict[float, int] = {}
        same_as = [first.setdefault(value, index) for index, value in enumerate(known)]
        kept, renumbered = np.unique(same_as, return_inverse=True)
        spellings, codes = [spellings[index] for index in kept], renumbered[codes]
    if len(spellings) == 1:
        raise InputError(f"the target {cells.name!r} has only one class, {spellings[0]!r}; choose another --target")
    if len(spellings) > MAX_CLASSES:
        raise InputError(
            f"the target {cells.name!r} has {len(spellings):,} classes, and the limit is {MAX_CLASSES}; "
            "choose another --target"
        )
    return tuple(spellings), codes.astype(np.int64)


def sorted_classes(classes: Sequence[str]) -> tuple[str, ...]:
    """As scikit-learn sorts the labels that pandas reads: numbers by value, and text by its characters."""
    values = {name: numbers.parse_either(name) for name in classes}
    are_numbers = None not in values.values()
    return tuple(sorted(classes, key=lambda name: (values[name] if are_numbers else 0, name)))


def number_label_warnings(target: Cells, classes: tuple[str, ...], labels: IntArray) -> list[str]:
    """Numbers that are classes only by a slip; or 1.1 and 1.10, which are one number but may be two codes."""
    spellings, codes = target.distinct
    values = np.array([numbers.parse_either(name) for name in classes], np.float64)
    words = [name for name, value in zip(classes, values, strict=True) if np.isnan(value)]
    if 0 < 10 * len(words) < len(classes) and look_continuous(values[~np.isnan(values)], len(labels)):
        return [f"The target is taken as classes only because {some(words)} stands among its numbers; correct that."]
    merged = [code for code, spelling in enumerate(spellings) if spelling not in classes]
    if not merged:
        return []
    kept = classes[labels[np.argmax(codes == merged[0])]]
    return [
        f"Labels {kept!r} and {spellings[merged[0]]!r} are the same number, and count as one class; "
        f"to keep them apart, pass {target.name!r} to --text."
    ]


def relabelled(cells: Cells, rules: Sequence[str], all_must_apply: bool = True) -> Cells:
    """With the labels that --relabel names replaced."""
    if not rules:
        return cells
    spellings, codes = cells.distinct
    new_of = {}
    for rule in rules:
        # A label may itself hold an equals sign, as <=50K does.
        olds = [old for old in spellings if rule.startswith(f"{old}=")]
        if olds:
            old = max(olds, key=len)
            new_of[old] = rule[len(old) + 1 :].strip()
        elif all_must_apply:
            listed = ", ".join(map(repr, spellings[:8]))
            raise InputError(f"--relabel {rule}: {cells.name!r} has no such label; it has {listed}")
    return replace(cells, raw=np.array([new_of.get(one, one) for one in spellings], StringDType())[codes])


def likelier_targets(sheet: Sheet, target: int, others: list[int], target_is_usable: bool) -> list[str]:
    """Columns that look more like a class than the one that was taken by its position."""
    if is_target_name(sheet.names[target]):
        return []
    named = [index for index in others if is_target_name(sheet.names[index]) and _few_values(sheet.columns[index])]
    if named:
        return [sheet.names[index] for index in named]
    few = {index: values for index in (target, *others[:1]) if (values := _few_values(sheet.columns[index]))}
    if not target_is_usable:
        return [sheet.names[index] for index in others[:200] if _few_values(sheet.columns[index])][:3]
    # Words in the first column of a table of numbers, where the last could well be a count or a year.
    is_words = not any(map(numbers.is_number, few.get(others[0], ["0"])))
    last_values = [numbers.parse_either(value) for value in few.get(target, [])]
    last = sheet.columns[target]
    is_count = is_words and numbers.mostly_numbers(map(str, last[:200])) and len(factorized(last)[0]) != 2
    is_numbered = bool(last_values) and is_count and min(value or 0 for value in last_values) in (0, 1)
    return [sheet.names[others[0]]] if is_count and not is_numbered else []


def _few_values(column: Array) -> list[str]:
    """Its values if they could be classes, or else none."""
    if len(set(column[:1000].tolist())) > MAX_CLASSES:  # which spares a large file's other rows
        return []
    values = list(map(str, factorized(column)[0]))
    is_whole = all(value is None or value.is_integer() for value in map(numbers.parse_either, values[:MAX_CLASSES]))
    return values if is_whole and 2 <= len(values) <= min(30, len(column) // 3) else []


def are_quantities(name: str, y: FloatArray, columns: Iterable[FloatArray]) -> bool:
    """More than ten whole numbers are, unless the name or the columns show that their order means nothing."""
    values, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(values) >= FEWEST_COUNTS and _NAMES_A_COUNT.search(name):
        return True
    if len(values) <= MOST_SURE_CLASSES or _NAMES_A_CLASS.search(name):
        return False
    if np.median(counts) < ROWS_OF_A_CLASS:
        return True
    distances = np.abs(values - values[counts.argmax()])
    thin_out = counts.max() >= UNEVEN * counts.min() and rank_correlation(counts, -distances) >= THINNING
    are_ordered = _are_ordered(labels, islice(columns, PROBED_COLUMNS))
    if are_ordered is None:  # classes are numbered from 0 or 1 without a gap, and do not thin out towards an end
        return bool(thin_out or values[0] not in (0, 1) or np.ptp(values) >= len(values))
    if thin_out and not are_ordered:
        raise InputError(
            f"the target {name!r} has {len(values)} whole numbers, which could be quantities or the codes of classes; "
            "pass --task regression or --task classification"
        )
    return are_ordered


def _are_ordered(labels: IntArray, columns: Iterable[FloatArray]) -> bool | None:
    """Whether most of what the columns tell of the values lies in their order. None if they tell nothing."""
    told = in_order = 0.0
    for column in columns:
        known, its_labels = column[~np.isnan(column)], labels[~np.isnan(column)]
        counts = np.bincount(its_labels)
        values = np.count_nonzero(counts)
        is_row_number = (np.diff(known) > 0).all()  # which follows the classes of a sorted file
        if values < 2 or len(known) <= values or not np.ptp(known) or is_row_number:
            continue
        ranks = ranks_of(known) - (len(known) + 1) / 2
        between = (np.bincount(its_labels, ranks) ** 2 / counts.clip(1)).sum() / (ranks @ ranks)
        by_chance = (1 - between) * (values - 1) / (len(known) - values)
        if between - by_chance >= TELLING_SHARE and between >= TELLING_RATIO * by_chance:
            told, in_order = told + between - by_chance, in_order + rank_correlation(known, its_labels) ** 2
    return bool(2 * in_order >= told) if told else None
