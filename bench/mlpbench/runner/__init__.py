"""Tasks on threads or a Dask cluster, with checkpoints and progress."""
