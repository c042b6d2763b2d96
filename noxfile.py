"""Checks. `nox` runs the default sessions, each in its own environment; `nox --no-venv` uses the current one."""

import nox

nox.options.sessions = ["lint", "types", "tests", "regression"]

GATED_RECORDS = ("results/table1/result.json", "results/sweep-quick/result.json")


def install(session: nox.Session, *requirements: str) -> None:
    if session.venv_backend != "none":
        session.install(*requirements)


@nox.session
def tests(session: nox.Session) -> None:
    install(session, ".[test]")
    session.run("pytest", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Style on all code, and the layers' import rules."""
    install(session, "-e", ".[dev]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports")


@nox.session
def types(session: nox.Session) -> None:
    install(session, ".[dev]")
    session.run("mypy")


@nox.session
def regression(session: nox.Session) -> None:
    """The committed numbers repeat exactly, and the docs' tables are those of the committed records."""
    install(session, ".")
    for record in GATED_RECORDS:
        session.run("mlpbench", "check", record)
    session.run("python", "docs/tables.py", "--check")


@nox.session
def docs(session: nox.Session) -> None:
    """Write the docs' tables again from results/."""
    install(session, ".")
    session.run("python", "docs/tables.py")


@nox.session(venv_backend="uv")
@nox.parametrize("resolution", ["lowest-direct", "highest"], ids=["oldest", "newest"])
def versions(session: nox.Session, resolution: str) -> None:
    """The same numbers under the oldest and the newest libraries that pyproject.toml allows."""
    session.install("--resolution", resolution, "-r", "pyproject.toml", "--extra", "test")
    same_numbers(session)


@nox.session(venv_backend="uv")
def newest_numba(session: nox.Session) -> None:
    """The same under the newest Numba, even if pyproject.toml does not allow it yet."""
    session.install("-r", "pyproject.toml", "--extra", "test")
    session.install("--upgrade", "numba")
    same_numbers(session)


def same_numbers(session: nox.Session) -> None:
    session.install("--no-deps", ".")
    session.run("python", "-c", "import numba, numpy; print('NumPy', numpy.__version__, 'Numba', numba.__version__)")
    for record in GATED_RECORDS:
        session.run("mlpbench", "check", record)
    session.run("pytest", *session.posargs)
