"""The `mlpbench` command. Each command imports what it needs when it runs, so `--help` is quick."""

import atexit
import errno
import gc
import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from mlpbench.cli import check, compare, lists, predict, reproduce, show, sweep, train
from mlpbench.core.errors import MlpbenchError, is_out_of_memory

INTERRUPTED = 130
HOW_TO_RESUME = (
    "`sweep`, `compare`, `suite` and the studies resume if you run them again; "
    "add --resume to keep the work that ran your own code too."
)

# Imports, the compiler and a grid make many objects that stay. By default Python searches them for garbage very often.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="mlpbench")
def cli() -> None:
    """Reproduce two papers on multilayer perceptrons, then try their methods, or yours, on any table.

    Start with `mlpbench reproduce table1`.
    """


for command in (
    reproduce.reproduce,
    reproduce.audit,
    sweep.sweep,
    compare.compare,
    compare.suite,
    train.train,
    predict.predict,
    predict.explain,
    lists.inspect,
    check.check,
    check.diff,
    show.show,
    lists.methods,
    lists.datasets,
    lists.fetch,
    lists.protocol,
    reproduce.speed,
):
    cli.add_command(command)


def main() -> NoReturn:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(0.0005)  # between two kernels, a trainer would wait 5 ms for a thread that runs Python
    atexit.register(gc.freeze)  # or it would search them all once more, only to exit
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # Apple's BLAS can be limited only before it loads
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # Given no arguments, Click would on Windows take `--missing ?` for a pattern of file names.
        arguments = [os.path.expanduser(one) if one[:2] in ("~/", "~\\") else one for one in sys.argv[1:]]  # noqa: PTH111
        code = cli.main(arguments, prog_name="mlpbench", standalone_mode=False)
        sys.stdout.flush()
        sys.exit(code)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else "mlpbench"
        _fail(f"Error: {' '.join(error.format_message().split())} See `{where} --help`.", error.exit_code)
    except MlpbenchError as error:
        _fail(f"Error: {error}", error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail(f"Interrupted. {HOW_TO_RESUME}", INTERRUPTED)
    except Exception as error:
        if is_out_of_memory(error):
            _fail("Error: out of memory. Use fewer --jobs or fewer rows; `sweep`, `compare` and `suite` resume.", 1)
        if not isinstance(error, OSError):
            raise
        if _is_closed_pipe(error):
            os._exit(1)
        _fail(f"Error: {error}", 1)


def _is_closed_pipe(error: OSError) -> bool:
    """A reader such as `head` has had enough. Windows calls that an invalid argument."""
    return error.errno == errno.EPIPE or (os.name == "nt" and error.errno == errno.EINVAL and not error.filename)


def _fail(message: str, code: int) -> NoReturn:
    click.echo(message, err=True)
    with suppress(OSError):
        sys.stdout.flush()
    # Workers may still be inside compiled code, which a normal exit would wait for or unload under them.
    os._exit(code)
