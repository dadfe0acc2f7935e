"""The commands and examples in the manual run, on the demo set."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import gpcli
from gpcli.cli import cli
from gpcli.data.demo import demo_pairs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.py")) if path.name != "ease.py"]
"""own_program.py runs ease.py."""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_a_reader_s_files():
    start = np.datetime64("2023-01-01")
    rows = (
        f"{user},{item},{start + user * 2 // 5}\n" for user, item in zip(*demo_pairs(), strict=True)
    )
    Path("ratings.csv").write_text("user,item,date\n" + "".join(rows))
    Path("labels.csv").write_text("user,label\n1,0\n2,1\n")
    gpcli.attack("ratings.csv", targets=42, method="random", evaluate=False, out="fake-users.csv")


def blocks(page, languages):
    return re.findall(
        rf"^```(?:{languages})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    )


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any("gpcli " in each for each in blocks(page, "sh|console"))],
    ids=lambda page: page.name,
)
def test_commands(page):
    lines = re.findall(r"^(?:\$ )?gpcli (.*)", "\n".join(blocks(page, "sh|console")), re.MULTILINE)
    if any("ratings.csv" in line for line in lines):
        write_a_reader_s_files()
    for line in lines:
        result = CliRunner().invoke(cli, shlex.split(line, comments=True), catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize(
    "code", [code for page in PAGES for code in blocks(page, "python")], ids=lambda code: "block"
)
def test_python(code):
    exec(code, {})


@each_page
def test_links(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_examples_assert_their_results(example):
    for library in re.findall(r"^(?:import|from) (torch|implicit)", example.read_text(), re.M):
        pytest.importorskip(library)
    assert re.search(r"^ *assert ", example.read_text(), re.MULTILINE)
    runpy.run_path(str(example), run_name="__main__")
