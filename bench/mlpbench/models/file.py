"""A model as one file: a zip of `model.json` and its arrays as .npy. It holds no pickle, and nothing in it is run."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.core.arrays import Array
from mlpbench.core.errors import InputError
from mlpbench.core.writing import MODEL_HEADER, atomic_write, refuse_to_overwrite
from mlpbench.migrations import migrated_model
from mlpbench.models.serialization import FORMAT_VERSION, build, describe
from mlpbench.models.trained_model import TrainedModel

MAX_UNPACKED_BYTES = 2_000_000_000


# Arrays up to this size stand in the header, for a wide table has thousands of them.
_INLINE_VALUES = 16


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that holds no pickle, for `load_model` and ``mlpbench predict``.

    Parameters
    ----------
    model : estimator or TrainedModel
        Any of mlpbench's estimators, fitted; or what `load_model` gave. Its labels keep their type.
    path : str or path
        A file that is there already is replaced only if it is a model.

    Examples
    --------
    >>> import tempfile
    >>> from mlpbench import AutoCommitteeClassifier, load_model
    >>> committee = AutoCommitteeClassifier().fit([[0], [1], [8], [9]] * 5, [0, 0, 1, 1] * 5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(committee, f"{folder}/small.model")
    ...     load_model(f"{folder}/small.model").predict([[0], [9]]).tolist()
    [0, 1]
    """
    if not isinstance(model, TrainedModel):
        if not hasattr(model, "as_model"):
            raise InputError(f"a model file holds only mlpbench's own estimators, not a {type(model).__name__}")
        model = model.as_model()
    path = Path(path)
    refuse_to_overwrite(path, only="model")
    arrays: list[Array] = []
    header = {"format_version": FORMAT_VERSION, "model": _as_json(describe(model), arrays)}
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        # Entries carry no time, so that the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo(MODEL_HEADER), json.dumps(header), zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w") as entry:
                np.save(entry, array, allow_pickle=False)


def load_model(path: str | os.PathLike[str]) -> TrainedModel:
    """Open a model that ``mlpbench train`` or `save_model` wrote, in this or any earlier release.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    TrainedModel
        It has `predict`, `predict_proba`, `predict_interval`, `score`, `classes_` and `feature_names_in_`, and works
        with `sklearn.inspection`.

    Raises
    ------
    InputError
        If the file is missing, damaged, or of a newer format.

    Examples
    --------
    >>> import pandas as pd
    >>> model = load_model("tests/fixtures/model-1/auto_committee.model")
    >>> model.predict(pd.DataFrame({"coat": ["short"], "weight": [3800], "length": [41]})).tolist()
    ['cat']
    """
    try:
        with zipfile.ZipFile(path) as archive:
            model = _read(archive)
        _try_out(model)
    except _NewerError as error:
        raise InputError(
            f"{path} has model format {error}, newer than this mlpbench's {FORMAT_VERSION}; upgrade mlpbench"
        ) from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged or no mlpbench model ({type(error).__name__}); "
            "copy it again, or remove it and train again"
        ) from error
    return model


class _NewerError(Exception):
    pass


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    ArithmeticError,
    AssertionError,
    MemoryError,
)


def _read(archive: zipfile.ZipFile) -> TrainedModel:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES or archive.testzip():
        raise zipfile.BadZipFile
    header = json.loads(archive.read(MODEL_HEADER))
    if header["format_version"] > FORMAT_VERSION:
        raise _NewerError(header["format_version"])
    model = build(_from_json(header["model"], archive))
    if not isinstance(model, TrainedModel):
        raise TypeError
    return migrated_model(model, header["format_version"])


def _try_out(model: TrainedModel) -> None:
    """So that parts which do not fit each other show on loading: on a blank row, and on each end of every column."""
    columns = model.schema.columns
    ends = [(0, len(column.levels)) if column.levels else column.range or (0, 1) for column in columns]
    rows = np.vstack([np.array(ends, np.float64).reshape(-1, 2).T, np.full(len(columns), np.nan)])
    with np.errstate(all="ignore"):
        parts = model.answer(rows)
        if model.intervals and len(model.intervals.tails):
            model.intervals.around(parts[0], rows, 1 - 2 * float(model.intervals.tails[-1]))
        if not all(np.isfinite(part).all() for part in parts):
            raise ValueError


def _as_json(description: Any, arrays: list[Array]) -> Any:
    """Large arrays are added to `arrays`, and named by their place there."""
    if isinstance(description, list | tuple):
        return [_as_json(item, arrays) for item in description]
    if isinstance(description, dict):
        return {name: _as_json(part, arrays) for name, part in description.items()}
    if not isinstance(description, np.ndarray):
        return description
    if description.size <= _INLINE_VALUES and description.dtype.kind in "biuf":
        return {"values": description.tolist(), "type": description.dtype.name}
    arrays.append(description)
    return {"array": len(arrays) - 1}


def _from_json(stored: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(stored, list):
        return tuple(_from_json(item, archive) for item in stored)
    if not isinstance(stored, dict):
        return stored
    if "kind" in stored:
        return {name: _from_json(part, archive) for name, part in stored.items()}
    if "values" in stored:
        array = np.array(stored["values"], stored["type"])
    else:
        with archive.open(f"{stored['array']}.npy") as entry:
            array = np.lib.format.read_array(entry, allow_pickle=False)
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise ValueError
    return array
