"""The other end of `workers.py`: a process that does one piece of work after another."""

import ctypes
import os
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from mlpbench.core.errors import RunError, failures_of_other_code
from mlpbench.core.fingerprint import PACKAGE
from mlpbench.core.runner import files_read


def serve(lifeline: int) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if os.name == "posix":
        _end_with(lifeline)
        # A child that the work forks must not keep the pipe open after we have died.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    import_module("sklearn.base")  # slow, and all the work needs it
    files_read.watch()
    while requests.peek(1):
        folder, load = pickle.load(requests)
        os.chdir(folder)
        try:
            try:
                with failures_of_other_code():
                    work = load()
            finally:
                _send(None, replies)
            with failures_of_other_code():
                outcome = work()
        except RunError as error:
            outcome = RunError(str(error))
            outcome.add_note(_their_traceback(error))
        _flush_printing()
        _send(outcome, replies)


@contextmanager
def kept_in_bounds() -> Iterator[None]:
    """For other people's code that must run here, as an import does: it prints to standard error, and we stay put."""
    _flush_printing()
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr), chdir(os.curdir):
            yield
    finally:
        _flush_printing()
        os.dup2(output, 1)
        os.close(output)


def _their_traceback(error: BaseException) -> str:
    """Without our own frames. It is empty where a check of ours refused their answers."""
    cause = error.__cause__
    frames = [
        # Code that came in a pickle knows its file only through its module's globals.
        traceback.FrameSummary(frame.f_globals.get("__file__") or frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(cause.__traceback__ if cause else None)
    ]
    return "".join(traceback.format_list([one for one in frames if not Path(one.filename).is_relative_to(PACKAGE)]))


def _send(message: object, replies: BinaryIO) -> None:
    pickle.dump(message, replies)
    replies.flush()


def _flush_printing() -> None:
    for stream in filter(None, (sys.stdout, sys.__stdout__, sys.stderr)):
        stream.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)  # compiled code has a buffer of its own


def _end_with(lifeline: int) -> None:
    """When the pipe closes, the system sends SIGIO to our group. That ends even code which never lets go of the GIL."""
    import fcntl

    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
