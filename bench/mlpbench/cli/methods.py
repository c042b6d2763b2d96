"""`mlpbench methods`."""

import click

from mlpbench.cli import options
from mlpbench.cli.listing import print_listing


@click.command(short_help="List the methods.")
@options.form
def methods(form: str) -> None:
    """List the methods that --method takes. A committee's name without a rule, such as `init`, stands for all six."""
    from mlpbench.methods.registry import METHODS

    rows = [
        {"name": name, "runs": "by default" if method.is_default else "when named", "what": method.about}
        for name, method in METHODS.items()
    ]
    print_listing("Methods", rows, form)
