"""LIBSVM's sparse format: a label, then index:value pairs."""

import io
import re
from itertools import islice
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from mlpbench.core.errors import InputError
from mlpbench.data.formats.delimited import lines_of
from mlpbench.data.formats.sheet import Sheet, check_shape

FORMAT = "LIBSVM"
_LINE = re.compile(r"[^\s:,;]+(\s+qid:\d+)?(\s+\d+:[^\s:,;]+)+")


def looks_like_libsvm(text: str) -> bool:
    lines = (line.partition("#")[0].strip() for line in islice(lines_of(text), 200))
    first = next((line for line in lines if len(re.split(r"[\s,;]+", line)) > 1), "")
    return bool(_LINE.fullmatch(first))


def read_libsvm(text: str) -> Sheet:
    numbered = {number: line.partition("#")[0].split(None, 1) for number, line in enumerate(lines_of(text), start=1)}
    rows = {number: parts for number, parts in numbered.items() if parts}
    check_shape(len(rows), 1)
    for number, parts in rows.items():
        if ":" in parts[0]:
            raise InputError(f"line {number} has no label; add it or remove the line")
    # The library would turn labels into floats, so it gets a stand-in and the spellings are kept here.
    features = {number: " ".join(["0", *parts[1:]]).strip().encode() for number, parts in rows.items()}
    try:
        matrix = _parse(b"\n".join(features.values()))
    except (ValueError, OverflowError):
        for number, line in features.items():
            try:
                _parse(line)
            except (ValueError, OverflowError) as error:
                raise InputError(
                    f"line {number} is not `label index:value ...` with rising indices ({error})"
                ) from error
        raise
    first = 0 if (matrix.indices == 0).any() else 1
    check_shape(len(rows), matrix.shape[1] - first)
    columns = [np.array([parts[0] for parts in rows.values()], StringDType()), *matrix.toarray().T[first:]]
    names = ["label", *(f"feature {index}" for index in range(first, matrix.shape[1]))]
    return Sheet(FORMAT, names, columns, list(rows), has_header=False, target=0)


def _parse(content: bytes) -> Any:
    from sklearn.datasets import load_svmlight_file

    return load_svmlight_file(io.BytesIO(content), zero_based=True)[0]
