"""Labels that may be slips, and a target that may be the wrong column."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import combinations

from mlpbench.data.formats.sheet import MIN_CLASS_ROWS

_TARGET_NAME = re.compile(r"(?i)class|label|target|species|diagnosis")

# Numbers, Roman numerals and lone letters: what tells stage I from stage IV, and type A from type B.
_CODES = re.compile(r"\d+|(?<![^\W_])(?:[ivx]+[abc]?|[^\W\d_])(?![^\W_])")
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")  # written on purpose, as in the vowels hid and hId


def label_warnings(class_rows: Mapping[str, int]) -> Iterator[str]:
    for (a, a_rows), (b, b_rows) in combinations(class_rows.items(), 2):
        # A slip of the hand is rare beside the right spelling; male and female are both common.
        lopsided = 4 * min(a_rows, b_rows) <= max(a_rows, b_rows) and len(class_rows) > 2
        same_digits = re.findall(r"\d+", a) == re.findall(r"\d+", b)
        is_restyled = plain_spelling(a) == plain_spelling(b) and (lopsided or not _INNER_CAPITAL.search(f"{a} {b}"))
        if same_digits and (is_restyled or (lopsided and _is_slip(a, b))):
            yield f"Labels {a!r} and {b!r} look like misspellings of each other, and count as two classes."
    if tiny := [f"{label!r} ({rows})" for label, rows in class_rows.items() if rows < MIN_CLASS_ROWS]:
        listed = ", ".join(tiny[:5]) + (f" and {len(tiny) - 5} more" if len(tiny) > 5 else "")
        remedy = f"to leave such classes out, pass --drop-classes-under {MIN_CLASS_ROWS}"
        if all(map(str.isdecimal, class_rows)):
            remedy = f"if these are counts, pass --task regression, or else, {remedy}"
        yield (
            f"Too few rows to learn or test well in {'classes' if len(tiny) > 1 else 'class'} {listed}. "
            f"Every row is kept; {remedy}."
        )


def plain_spelling(spelling: str) -> str:
    """Without case, letter width and punctuation; signs stay, for they tell A+ from A-."""
    return re.sub(r"[\s_.'\"]|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", spelling).casefold())


def is_target_name(name: str) -> bool:
    return bool(_TARGET_NAME.fullmatch(name))


def _is_slip(a: str, b: str) -> bool:
    """One letter wrong, added, lost or swapped, and not as a prefix, as in atypical, or in a code."""
    if _CODES.findall(a.casefold()) != _CODES.findall(b.casefold()) or all(map(_INNER_CAPITAL.search, (a, b))):
        return False
    shorter, longer = sorted((plain_spelling(a), plain_spelling(b)), key=len)
    alike = sum(block.size for block in SequenceMatcher(None, shorter, longer).get_matching_blocks())
    return len(shorter) > 2 and len(longer) - alike == 1 and not longer.endswith(shorter)
