import doctest
import re
import runpy
import shlex
import sys

import pytest

import mlpbench
from mlpbench.cli import cli
from support import ROOT

PAGES = sorted(
    page for pattern in ("*.md", "docs/*.md", "results/*.md", "datasets/**/*.md") for page in ROOT.glob(pattern)
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_examples_run_and_print_what_they_say(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    code = "\n".join(blocks(page, "python"))
    exec(compile(code, page.name, "exec"), {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)


@pytest.mark.parametrize("name", mlpbench.__all__)
def test_everything_public_has_an_example_that_runs(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    public = getattr(mlpbench, name)
    examples = doctest.DocTestFinder().find(sys.modules[public.__module__], extraglobs={name: public})
    assert "Examples\n" in public.__doc__
    assert "Parameters\n" in public.__doc__ or name.endswith("Error")
    # The module's other examples come with the first of its public names.
    runner, homes = doctest.DocTestRunner(), [getattr(mlpbench, other).__module__ for other in mlpbench.__all__]
    if mlpbench.__all__[homes.index(public.__module__)] == name:
        assert [runner.run(example).failed for example in examples] == [0] * len(examples)


def test_every_command_in_the_docs_parses():
    text = "\n".join(block for page in PAGES for block in blocks(page, "sh"))
    commands = re.findall(r"(?:^|/)mlpbench (.*)$", text, re.MULTILINE)
    assert len(commands) > 15
    for command in commands:
        name, *arguments = shlex.split(command, comments=True)
        cli.commands[name].make_context(name, arguments)


def test_every_link_leads_to_a_file():
    links = [
        page.parent / link
        for page in PAGES
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_every_link_to_a_section_leads_to_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    links = [
        (page.parent / file if file else page, anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [(page.name, anchor) for page, anchor in links if anchor not in anchors(page)] == []


def test_the_docs_tables_are_those_of_the_committed_records():
    fill = runpy.run_path(str(ROOT / "docs/tables.py"))["fill"]
    for page in PAGES:
        assert fill(page.read_text(encoding="utf-8")) == page.read_text(encoding="utf-8"), (
            f"{page.name}: run `nox -s docs`"
        )
    findings = (ROOT / "docs/findings.md").read_text(encoding="utf-8")
    assert fill(findings.replace("90.35", "99.99")) == findings != findings.replace("90.35", "99.99")
