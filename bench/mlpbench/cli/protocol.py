"""`mlpbench protocol`."""

import click

from mlpbench.cli import options
from mlpbench.cli.listing import print_listing


@click.command(short_help="List every setting and its origin.")
@options.form
def protocol(form: str) -> None:
    """List every setting, and whether it is stated, assumed or calibrated."""
    from mlpbench.experiments.protocol import CHOICES

    rows = [
        {
            "paper": paper,
            "setting": choice.setting,
            "origin": choice.origin,
            "value": choice.paper + (f" (plain: {choice.plain})" if choice.plain else ""),
        }
        for paper, choices in CHOICES.items()
        for choice in choices
    ]
    print_listing("The paper protocol, and where plain differs", rows, form)
