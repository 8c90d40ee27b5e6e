"""The Markdown pages are readable as plain text, and their links lead somewhere."""

import re

import pytest

from tests.support import ROOT

LONGEST_LINE = 110
PATTERNS = ("*.md", "docs/*.md", "client/examples/*/README.md", "tests/*/README.md")
PAGES = sorted(page for pattern in PATTERNS for page in ROOT.glob(pattern))

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def long_lines(page):
    """A row of a table cannot be wrapped."""
    lines = prose(page).splitlines()
    return [line for line in lines if len(line) > LONGEST_LINE and not line.startswith("|")]


@each_page
def test_every_link_resolves(page):
    assert list(broken_links(page)) == []


@each_page
def test_no_line_is_too_long(page):
    assert long_lines(page) == []


def test_a_faulty_page_is_caught(tmp_path):
    long = "x" * (LONGEST_LINE + 1)
    page = tmp_path / "page.md"
    page.write_text(
        "# A `--flag`, here\n"
        "[a](#a---flag-here) [b](page.md) [c](gone.md) [d](page.md#comment)\n"
        f"```sh\n# comment\n{long}\n```\n| {long} |\n{long}\n"
    )
    assert list(broken_links(page)) == ["gone.md", "page.md#comment"]
    assert long_lines(page) == [long]
