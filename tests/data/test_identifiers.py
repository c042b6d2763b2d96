import numpy as np
import pytest

from mlpbench.data.columns.schema import Column
from mlpbench.data.warnings.columns import why_left_out


@pytest.mark.parametrize("blanks", [0, 50])
@pytest.mark.parametrize(("distinct", "expected"), [(60, None), (89, None), (90, "identifier"), (100, "identifier")])
def test_text_is_an_identifier_once_it_is_new_in_nine_filled_cells_of_ten(distinct, expected, blanks):
    column = Column("town", tuple(f"t{number}" for number in range(distinct)))
    values = np.append(np.arange(100) % distinct, np.full(blanks, np.nan))
    assert why_left_out(column, values) == expected
