"""Parquet files."""

import io

from mlpbench.core.errors import InputError
from mlpbench.data.formats.sheet import Sheet, cell_text, check_shape, text_columns

SUFFIXES = (".parquet", ".pq", ".parq")
BATCH_ROWS = 4096


def read_parquet(content: bytes) -> Sheet:
    import pyarrow  # it is slow to import
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        # pandas stores an unnamed index as a last column, which would pass for the target.
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        names = [name for name in index if isinstance(name, str) and not name.startswith("__index_level_")]
        names += [name for name in file.schema_arrow.names if name not in index]
        check_shape(file.metadata.num_rows, len(names) - 1)
        batches = file.iter_batches(BATCH_ROWS, columns=names)
        rows = (row for batch in batches for row in zip(*(batch[name].to_pylist() for name in names), strict=True))
        columns = text_columns(([cell_text(cell) for cell in row] for row in rows), max(len(names), 1))
    except (pyarrow.ArrowException, OSError, KeyError) as error:
        raise InputError(f"not a readable Parquet file ({str(error).splitlines()[0]}); save it again") from error
    return Sheet("Parquet", names, columns, list(range(1, len(columns[0]) + 1)), options_used=())
