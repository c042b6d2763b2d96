"""The tables and plots of `compare` and `suite`. They need a record and nothing else."""
