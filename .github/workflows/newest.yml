# The kernels reach into Numba and llvmlite, so a new release of either can break them with no change here.
name: Newest libraries

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - run: pip install "nox[uv]"
      - run: nox -s "versions(newest)" newest_numba
