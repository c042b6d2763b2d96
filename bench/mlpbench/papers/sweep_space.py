"""The candidates of a sweep, as records store them."""

from pydantic import Field, PositiveInt

from mlpbench.evaluation.setup import TableSetup
from mlpbench.frozen_model import Model
from mlpbench.methods.core.run import Space
from mlpbench.methods.smoothing.grid import Grid


class SweepSpace(Model):
    grid: Grid
    mlp_sizes: tuple[PositiveInt, ...] = Field(min_length=1)
    edr_sizes: tuple[PositiveInt, ...] = Field(min_length=1)

    @classmethod
    def around(cls, grid: Grid) -> "SweepSpace":
        """MLP and EDR get the grid's sizes."""
        return cls(grid=grid, mlp_sizes=grid.sizes, edr_sizes=grid.sizes)

    def for_setup(self, setup: TableSetup) -> Space:
        return Space(
            sizes=self.mlp_sizes,
            edr_sizes=self.edr_sizes,
            edr_r=setup.edr_r,
            grid=self.grid,
            output=setup.output,
            stop_on_smoothed=setup.stop_on == "smoothed",
        )
