"""The other end of `workers.py`: a process that does one piece of work after another.

If we die, the worker cannot see to its own end, for the code in it may never let go of the interpreter's lock.
So a second process, its guard, waits on a pipe that the system closes when we are gone.
"""

import ctypes
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from mlpbench.core.errors import InternalError, RunError
from mlpbench.core.fingerprint import PACKAGE


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if os.name == "posix":
        # A child that the work forks must not keep the pipe open after we have died.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    import_module("sklearn.base")  # slow, and all the work needs it
    while requests.peek(1):
        folder, load = pickle.load(requests)
        os.chdir(folder)
        try:
            try:
                work = load()
            finally:
                _send(None, replies)
            outcome: object = work()
        except RunError as error:
            outcome = failure = RunError(str(error))
            failure.add_note(_their_traceback(error))
        except Exception:  # their code runs only inside `failures_of_other_code`
            outcome = InternalError(f"a fault of mlpbench, not of your estimator:\n{traceback.format_exc()}")
        _flush_printing()
        _send(outcome, replies)
    kill_with_children(os.getpid())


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


def kill_with_children(process_id: int) -> None:
    import psutil  # here, since most commands start no worker

    family = []
    with suppress(psutil.Error):
        process = psutil.Process(process_id)
        family = [process, *process.children(recursive=True)]
    for member in sorted(family, key=lambda one: one.pid == os.getpid()):
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with suppress(OSError):  # macOS refuses if only dead ones are left
            os.killpg(process_id, signal.SIGKILL)  # those whose parent has gone
