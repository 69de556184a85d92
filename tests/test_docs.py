"""Every link in the docs, and every mention of a page in the source, leads somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, ROOT / "benchmarks" / "README.md"]
SOURCE_FOLDERS = ("api", "benchmarks", "deploy", "prosody_core", "scoring", "tests")
SOURCE_SUFFIXES = (".py", ".html", ".yaml", ".env", ".conf")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def local_links(page):
    return [link for link in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in link]


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.is_file() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_anchors_resolve(page):
    assert [link for link in local_links(page) if not resolves(page, link)] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    assert {page.name for page in MANUAL} - set(local_links(index)) == {index.name}


def test_the_source_names_only_pages_that_exist():
    files = (path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix in SOURCE_SUFFIXES)
    named = {name for path in files for name in re.findall(r"\b(?:docs|benchmarks)/[\w-]+\.md", path.read_text())}
    assert named
    assert {name for name in named if not (ROOT / name).is_file()} == set()
