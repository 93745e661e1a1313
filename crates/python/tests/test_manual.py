"""The manual's shell and Python examples run as they are written. tests/manual.rs runs its Rust."""

import os
import re
import shutil
import subprocess
from itertools import groupby
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
# These lines build or install the project, or follow a file for ever.
NOT_RUN = re.compile(r"^(cargo|pip|\.ci/run|tail -n \+1 -f) .*\n", re.MULTILINE)


def examples(page):
    """Each run of blocks in one language, as one program."""
    blocks = re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    programs = (
        (language, NOT_RUN.sub("", "".join(code for _, code in run)))
        for language, run in groupby(blocks, lambda block: block[0])
    )
    return [(language, code) for language, code in programs if code.strip()]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if examples(page)]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder that `ferrelm demo` writes."""
    binary = os.environ.get("FERRELM_BINARY")
    if not binary:
        pytest.skip("FERRELM_BINARY does not name the command line; `cargo xtask test` sets it")
    folder = tmp_path_factory.mktemp("manual")
    subprocess.run([binary, "demo"], cwd=folder, check=True, capture_output=True)
    return folder / "ferrelm-demo"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, demo, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "work"))
    monkeypatch.setenv("PATH", str(Path(os.environ["FERRELM_BINARY"]).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    for name in "sales.csv", "new.csv", "test.csv":
        shutil.copy(ROOT / "crates/cli/tests/pinned/prices.csv", name)

    if page.name == "signoff.md":
        if "FERRELM_DATA" not in os.environ:
            pytest.skip("FERRELM_DATA does not name the folder of public tables")
        shutil.copy(Path(os.environ["FERRELM_DATA"], "tables/credit-g.csv"), ".")

    for language, code in examples(page):
        if language == "python":
            exec(code, {})
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, encoding="utf-8")
            assert done.returncode == 0 and "error:" not in done.stderr, done.stderr

    text, printed = page.read_text(encoding="utf-8"), capsys.readouterr().out
    if page.name == "mca.md":
        assert f"```text\n{printed}```" in text
