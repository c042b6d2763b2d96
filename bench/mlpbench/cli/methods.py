"""`mlpbench methods`."""

import click

from mlpbench.cli import options
from mlpbench.cli.listing import print_listing


@click.command(short_help="List the methods.")
@options.form
def methods(form: str) -> None:
    """List the methods that --method takes. A committee's name without a rule, such as `init`, stands for all six."""
    from mlpbench.methods.registry import METHODS, default_names, tasks_of
    from mlpbench.tasks import CLASSIFICATION

    def runs(name: str) -> str:
        if name in default_names(CLASSIFICATION):
            return "by default"
        return "in regression" if METHODS[name].is_default else "when named"

    rows = [
        {
            "name": name,
            "runs": runs(name),
            "what": method.about,
            "for": ", ".join(task.targets for task in tasks_of(name)),
        }
        for name, method in METHODS.items()
    ]
    print_listing("Methods", rows, form)
