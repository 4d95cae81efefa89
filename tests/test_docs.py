"""Every `luigi` and `postedit` command and all Python in the manual, run as written but on tiny networks."""

import gzip
import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from xml.sax.saxutils import escape

import msgspec
import pytest

from apecore.storage.lines import read_lines
from neural.translator.choice import T5_SMALL
from pipeline.recipes import load_recipe

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TINY = "neural.size=8,neural.budget=0.002,neural.evaluations=1,neural.width=2,neural.fast_width=1"
TINY += ",neural.members=1,synthetic.epochs=1,phrase.folds=2"
TINY += ",neural.translator_budget=0.001,neural.translator_width=1"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line.partition(" #")[0] for line in lines if line.startswith(("luigi ", "postedit "))]


def run(command, folder):
    if "/opt/mosesdecoder" in command:
        if "MOSES_ROOT" not in os.environ:
            return
        command = command.replace("/opt/mosesdecoder", os.environ["MOSES_ROOT"])
    if re.search("TrainChainedAPE|BuildSyntheticCorpus", command):
        command, found = re.subn(r"--set \S+", rf"\g<0>,{TINY}", command)
        command += "" if found else f" --set {TINY}"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{command}\n{result.stderr}"


def write_xliff(path, prefix, side):
    pairs = zip(*(map(escape, read_lines(Path(f"{prefix}.{each}"))) for each in ("src", side)), strict=True)
    units = "".join(
        f'<trans-unit id="{number}"><source>{source}</source><target>{target}</target></trans-unit>'
        for number, (source, target) in enumerate(pairs)
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file original="job" source-language="en" target-language="de"><body>{units}</body></file></xliff>'
    )


@pytest.fixture(scope="session")
def reader(corpus, hub, tmp_path_factory):
    """The files that the manual's commands name, and what following the README makes of them."""
    hub(T5_SMALL, "t5")
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(corpus, folder / "data")
    for side in ("src", "mt", "pe"):
        shutil.copyfile(corpus / f"test.{side}", folder / f"new.{side}")
    for name, split, side in (
        ("before/1.xlf", "train", "mt"),
        ("after/1.xlf", "train", "pe"),
        ("job.xlf", "test", "mt"),
        ("job.final.xlf", "test", "pe"),
    ):
        write_xliff(folder / name, corpus / split, side)
    page = (corpus / "mono.txt").read_bytes()
    record = b"WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n" % (len(page), page)
    (folder / "crawl").mkdir()
    (folder / "crawl/1.wet.gz").write_bytes(gzip.compress(record))
    for command in commands(PAGES[0]):
        run(command, folder)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, reader, tmp_path):
    shutil.copytree(reader, tmp_path, dirs_exist_ok=True)
    for command in commands(page):
        run(command, tmp_path)
    with chdir(tmp_path):
        for code in blocks(page, "python"):
            Path("example.py").write_text(code)
            runpy.run_path("example.py")
        for recipe in blocks(page, "toml"):
            Path("mine.toml").write_text(recipe)
            assert load_recipe("mine.toml") != load_recipe("default")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_every_setting_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    sections = msgspec.to_builtins(load_recipe("default")).values()
    names = [name for section in sections if isinstance(section, dict) for name in section]
    assert names and not [name for name in names if not re.search(rf"[`.]{name}`", manual)]
