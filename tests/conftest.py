import os
import sys

import pytest

from mlpbench.cli import main
from support import Outcome


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLPBENCH_DATA", str(tmp_path / "cache"))


@pytest.fixture
def cli(monkeypatch, capsys):
    """The real entry point, in this process."""

    def run(*arguments):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:
            patch.setattr(sys, "argv", ["mlpbench", *map(str, arguments)])
            patch.setattr(os, "_exit", sys.exit)
            main()
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run
