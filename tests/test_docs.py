"""The manual's examples run as they are written, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests import support

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = ("reacting.md", "studies.md")  # test_guides.py runs these, with the files that they need
BEYOND_A_TEST = re.compile("--camera|--scheduler|://|/dev/|[$]")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name not in GUIDES], ids=lambda page: page.name
)
def test_examples(page, labelled_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(support.PORTRAIT, "group.jpg")
    for name in "faces", "photos":
        Path(name).symlink_to(labelled_folder)
    support.write_video("clip.mp4", [support.portrait(0.25)] * 3)
    Path("participants").mkdir()
    shutil.copy("clip.mp4", "participants")
    Path("units.csv").write_text("label,action_units\n" + "glad,6 12\nsad,1 15\n" * 12)

    names = {}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.S):
        code = compile(block, page.name, "exec")
        if "://" not in block:
            exec(code, names)
    for line in re.findall(
        r"^ferpy (?:analyze|compare|demo|evaluate|stages|train).*", page.read_text(), re.M
    ):
        if not BEYOND_A_TEST.search(line):
            assert support.run(*shlex.split(line, comments=True)[1:]).status == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
