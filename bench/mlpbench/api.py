"""`compare`, `suite` and the reading of files, for Python."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pydantic import ValidationError

from mlpbench.data.files.limits import MAX_CLASSES, check_shape
from mlpbench.data.frames import as_frame, frame_of
from mlpbench.data.gathering import Gathered, gather
from mlpbench.data.source import ArraySource, source_of
from mlpbench.data.training_rows import read_frame
from mlpbench.errors import InputError
from mlpbench.experiments.comparison_request import ComparisonRequest
from mlpbench.experiments.experiment import Experiment
from mlpbench.experiments.net_options import NetOptions
from mlpbench.frozen_model import first_problem
from mlpbench.methods.baselines.external import ExternalMethod
from mlpbench.records.record import Record
from mlpbench.render.document import render
from mlpbench.runner.runner import Runner

Place: TypeAlias = str | os.PathLike[str]

_LISTS = ("ignore", "text", "missing", "not_missing", "keep", "relabel")


def read_table(source: Place, **options: Any) -> tuple[pd.DataFrame, pd.Series]:
    """Read a file as the command line does.

    Parameters
    ----------
    source : str or path
        A file in any format of docs/your-data.md, or a dataset's name such as ``"uci/sonar"``.
    **options
        The command line's, without their dashes: `target`, `ignore`, `text`, `missing`, `not_missing`, `encoding`,
        `header`, `delimiter`, `decimal`, `skip_rows`, `sheet`, `keep` and `drop_unlabelled`; and `date_order`, which
        is "day-first" or "month-first". One that can be repeated takes a list.

    Returns
    -------
    X : DataFrame
        Numbers as floats, text as categories, and dates, times and durations in pandas' types for them.
    y : Series
        The labels, as the file spells them.

    Warns
    -----
    UserWarning
        For each of the command line's warnings about the file.

    Examples
    --------
    >>> X, y = read_table("datasets/tictactoe.csv", target="class", ignore=["top_left"])
    >>> X.shape, sorted(set(y))
    ((958, 8), ['negative', 'positive'])
    """
    if unwanted := {"test", "group"} & set(options):
        raise InputError(f"read_table gives one table with all its columns, so it takes no {min(unwanted)}")
    try:
        reading = source_of(os.fspath(source), **_as_reading_options(options)).reading
    except ValidationError as error:
        raise InputError(first_problem(error)) from error
    _warn(reading.warnings)
    table = reading.whole
    labels = pd.Series(np.array(table.classes, object)[table.labels], name=reading.target)
    return frame_of(table.columns, table.values), labels


def compare(
    X: Any,
    y: Any,
    *,
    methods: Sequence[str] | None = None,
    estimators: Mapping[str, Any] | None = None,
    groups: Any = None,
    name: str = "data",
    jobs: int | None = None,
    scheduler: str | None = None,
    out: Place | None = None,
    quiet: bool = True,
    **options: Any,
) -> Record:
    """Run methods on one table, and judge each against a baseline.

    Parameters
    ----------
    X : DataFrame or array of shape (n_samples, n_features)
        From pandas or polars, and read as its file would be. It is encoded within each run, from its training rows.
    y : array-like of shape (n_samples,)
        Class labels.
    methods : list of str, optional
        Only these, and the baseline. By default, those that ``mlpbench methods`` marks so.
    estimators : dict, optional
        By label, any scikit-learn classifier, as a class or an instance.
    groups : array-like of shape (n_samples,), optional
        Rows of one group stay on the same side of every split.
    name : str, default="data"
        What the record calls the table.
    jobs : int, optional
        Threads. By default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler.
    out : str or path, optional
        A folder for the record, the predictions and the checkpoints. Without one, nothing is written.
    quiet : bool, default=True
        If false, show progress on standard error.
    **options
        As on the command line: `baseline`, `metric`, `runs`, `folds`, `repeats`, `hidden`, `seed`,
        `learning_rate`, `max_epochs` and `patience`.

    Returns
    -------
    Record

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = read_table("uci/iris")
    >>> record = compare(X, y, methods=["logistic"], estimators={"bayes": GaussianNB()}, folds=3)
    >>> record.to_frame().query("metric == 'difference'").method.tolist()
    ['logistic', 'bayes']
    """
    request = _request(methods, estimators, options)
    source = _array_source(name, X, y, groups)
    _warn(source.reading.warnings)
    return _run(request.compare(source), Runner(jobs, scheduler, quiet), out)


def suite(
    sources: Place | Sequence[Place] | Mapping[str, Sequence[Any]],
    *,
    methods: Sequence[str] | None = None,
    estimators: Mapping[str, Any] | None = None,
    all_rules: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: Place | None = None,
    quiet: bool = True,
    **options: Any,
) -> Record:
    """Run methods on several tables, and rank them across all.

    Parameters
    ----------
    sources : str, list or dict
        Datasets' names, collections such as ``"uci-small"``, files and folders. Or by name, ``(X, y)`` or
        ``(X, y, groups)``.
    methods, estimators, jobs, scheduler, out, quiet
        As for `compare`.
    all_rules : bool, default=False
        Rank every rule of each committee, not just one.
    **options
        As for `compare`, but with five folds and a patience of 50 by default.

    Returns
    -------
    Record
        Its `ranking` has the mean ranks and the tests.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> record = suite(["uci/iris", "uci/wine"], methods=["logistic"], estimators={"bayes": GaussianNB}, folds=2)
    >>> sorted(record.ranking.mean_ranks)
    ['bayes', 'logistic', 'mlp']
    """
    request = _request(methods, estimators, options)
    if isinstance(sources, Mapping):
        gathered = Gathered({name: _array_source(name, *arrays) for name, arrays in sources.items()})
        gathered.warnings = [f"{name}: {one}" for name, its in gathered.sources.items() for one in its.reading.warnings]
        names = list(sources)
    else:
        names = [os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        gathered = gather(names)
    _warn(gathered.warnings)
    experiment = request.suite(" ".join(names), gathered.sources, gathered.unread, all_rules)
    return _run(experiment, Runner(jobs, scheduler, quiet), out)


def format_record(record: Record, form: str = "table", detail: bool = False) -> str:
    """What ``mlpbench show`` prints for a record.

    Parameters
    ----------
    record : Record
    form : {"table", "markdown", "latex", "csv", "json", "html"}, default="table"
    detail : bool, default=False
        Also give every cell, interval and setting.

    Returns
    -------
    str

    Examples
    --------
    >>> from mlpbench import read_record
    >>> format_record(read_record("results/table1")).splitlines()[0]
    "Against the paper's 9 figures, ours are 3 consistent, 1 below and 5 calibrated."
    """
    return render(record, form, detail)


def _request(methods: Any, estimators: Mapping[str, Any] | None, options: dict[str, Any]) -> ComparisonRequest:
    given = {name: value for name, value in options.items() if value is not None}
    schedule: dict[str, Any] = {
        name: given.pop(name) for name in ("learning_rate", "max_epochs", "patience") if name in given
    }
    if "patience" in options:
        schedule["patience"] = options["patience"]  # None means never to stop early, as for the classifiers
    if unknown := set(given) - {"baseline", "metric", "runs", "folds", "repeats", "hidden", "seed"}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    nets = NetOptions(np.atleast_1d(given.pop("hidden")).tolist() if "hidden" in given else None, schedule)
    if methods is not None:
        methods = _as_list(methods) or [given.get("baseline", "mlp")]
    outside = [ExternalMethod(label, estimator) for label, estimator in (estimators or {}).items()]
    return ComparisonRequest(methods=methods or (), outside=outside, nets=nets, **given)


def _array_source(name: str, X: Any, y: Any, groups: Any = None) -> ArraySource:
    """Classes are numbered in order of first appearance, as in a file."""
    frame = as_frame(X)
    if np.ndim(y) != 1 or len(y) != len(frame):
        raise InputError(f"{name}: y must hold one label for each of X's {len(frame):,} rows")
    check_shape(*frame.shape)
    labels, classes = pd.factorize(np.asarray(y, object))
    if (labels < 0).any():
        raise InputError(f"{name}: the label of row {np.argmax(labels < 0)} is missing")
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(f"{name}: y must have 2 to {MAX_CLASSES} classes, not {len(classes):,}")
    if groups is not None:
        groups = pd.factorize(np.asarray(groups, object).ravel())[0].astype(np.int64)
        if len(groups) != len(frame) or (groups < 0).any():
            raise InputError(f"{name}: groups must name a group for each of the {len(frame):,} rows")
    reading = read_frame(name, frame, tuple(map(str, classes)), labels.astype(np.int64), groups=groups)
    return ArraySource(arrays=name, given=reading)


def _run(experiment: Experiment, runner: Runner, out: Place | None) -> Record:
    record = experiment.run_and_save(runner, Path(out)) if out else experiment.run(runner)
    _warn([f"{one.method} failed on {one.dataset}: {one.message}" for one in record.failures if one.method])
    return record


def _as_reading_options(options: dict[str, Any]) -> dict[str, Any]:
    """Columns may be given by position, and markers as numbers."""
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: [str(one) for one in _as_list(given[name])] for name in _LISTS if name in given}
    return given | ({"target": str(given["target"])} if "target" in given else {})


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int | float) else list(value)


def _warn(sentences: Sequence[str]) -> None:
    for sentence in sentences:
        warnings.warn(sentence, stacklevel=3)
