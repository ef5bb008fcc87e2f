"""Every `sh` and `python` block of the manual runs, page by page, beside the demo's inputs."""

import os
import re
import shutil
import sys

import pytest

import spliceanno
from helpers import ROOT, needs_module, require, tool, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- (.*?) -->\n)?```(\w+)\n((?s:.*?))```")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, demo, tmp_path):
    if page.stem != "plugin-tutorial":
        shutil.copytree(demo / "input", tmp_path, dirs_exist_ok=True)
    if module := {"browser": "pybigtools", "python": "pyranges"}.get(page.stem):
        needs_module(module)
    site = str(tmp_path / "site")
    pip = {"PIP_TARGET": site, "PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_INDEX": "1"}
    environment = os.environ | pip | {"PYTHONPATH": site}
    for note, language, code in BLOCK.findall(page.read_text()):
        if note.startswith("file: "):
            write(note.removeprefix("file: "), code)
        elif language == "sh" and not note.startswith("not run here: "):
            require("bcftools" not in code or shutil.which("bcftools"), "bcftools")
            tool("bash", "-ec", code, env=environment)
        elif language == "python":
            tool(sys.executable, write("example.py", code), env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_public_name_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    missing = [name for name in spliceanno.__all__ if not re.search(rf"`@?{name}\b", manual)]
    assert missing == []
    assert all(getattr(spliceanno, name) is not None for name in spliceanno.__all__)
