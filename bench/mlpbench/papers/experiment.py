"""What the experiments on the papers have in common."""

from mlpbench.core.experiment import Experiment
from mlpbench.core.records.record import MethodEntry, Record
from mlpbench.registry import METHODS


class PaperExperiment(Experiment):
    def describe_methods(self, record: Record) -> dict[str, MethodEntry]:
        """Those of its cells that are methods of the registry. Others are designs for one claim."""
        names = dict.fromkeys(cell.method for cell in record.cells if cell.method in METHODS)
        ours = {name: MethodEntry(about=METHODS[name].about) for name in names}
        return ours | {
            one.method: MethodEntry(about="A user's own.") for one in record.controls if one.method != "mlp_st"
        }
