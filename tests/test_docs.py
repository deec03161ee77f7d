import re
from pathlib import Path

from scripts import command_reference

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_command_reference_is_up_to_date():
    assert command_reference.PAGE.read_text() == command_reference.reference(), "Run make docs."


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", page.read_text())
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    listed = {ROOT / link for page, link in links if page.name == "README.md"}
    assert set(ROOT.glob("docs/*.md")) - listed == set()
