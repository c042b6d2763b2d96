"""Ending a worker and all that it has started.

If we die, the worker cannot see to that itself, for the code in it may never let go of the interpreter's lock.
So a second process, its guard, waits on a pipe that the system closes when we are gone.
"""

import os
import signal
import sys
from contextlib import suppress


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
