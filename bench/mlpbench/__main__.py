"""`python -m mlpbench`."""

from mlpbench.cli import main

main()
