"""`mlpbench protocol`."""

import click

from mlpbench.cli import options
from mlpbench.cli.listing import print_listing


@click.command(short_help="List every setting and its origin.")
@options.form
def protocol(form: str) -> None:
    """List every setting, and whether it is stated, assumed or calibrated."""
    from mlpbench.papers.registry import papers

    rows = [
        {
            "paper": paper.name,
            "setting": choice.setting,
            "origin": choice.origin,
            "value": f"{choice.value} (plain: {choice.plain_value})" if choice.plain_value else choice.value,
        }
        for paper in papers()
        for choice in paper.choices
    ]
    print_listing("The paper protocol, and where plain differs", rows, form)
