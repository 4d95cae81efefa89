import os
import shutil
import subprocess

import lxml.html
import pytest

from apecore.evaluation.effort import compare, effort
from apecore.evaluation.evaluate import evaluate, summarise
from apecore.evaluation.gate import assess
from apecore.metrics.scorer import Scorer
from apecore.text.content_words import ContentWords
from pipeline.overview import Data, Overview, Replaced
from pipeline.report import render_report
from pipeline.report.charts import Axis

MARKUP = "<script>document.title='ran'</script><img/src=x>{{7*7}}&amp;"
MT = [f"press the {MARKUP} buton now"] * 9 + [f"keep this {MARKUP} here"]
OUTPUT = [f"press the {MARKUP} button now"] * 9 + ["keep this here"]
PE = OUTPUT[:9] + MT[9:]
TER = Scorer("en", metrics=["ter"])


def report(shipped="neural", output=OUTPUT, replaced=None, **parts):
    scorer = Scorer("en")
    evaluation = evaluate(MT, PE, {"neural": output}, shipped, scorer, str.split, ContentWords(frozenset()))
    test = evaluation if shipped else None
    scores = summarise({"neural": assess(MT, output, PE, scorer)}, shipped, scorer, evaluation, test)
    before, after = (effort(texts, PE, TER) for texts in (MT, output if shipped else MT))
    overview = Overview(
        "new", {"train": Data([MARKUP], 1200, "2026-03-02")}, "", True, before, after, replaced
    )
    return render_report(scores, MARKUP, overview, **parts)


@pytest.fixture(scope="module")
def html():
    points = [{"step": 10, "loss": 2.5, "ter": None}, {"step": 20, "loss": 1.0, "ter": 19.0}]
    return report(
        funnel={"read": 1200, "dropped": {"empty": 3, "duplicate": 0}},
        curves=[{"name": MARKUP, "points": points}],
        attention=[{"title": MARKUP, "rows": [MARKUP], "columns": ["a", MARKUP], "weights": [[0.0, 1.0]]}],
    )


def check_full_page(html):
    page = lxml.html.fromstring(html)
    sections = {section.get("id"): section.text_content() for section in page.iter("section")}
    assert list(sections) == [
        "overview",
        "scores",
        "meaning",
        "gate",
        "changes",
        "fixes",
        "curves",
        "funnel",
        "attention",
    ]
    assert "improving 9 and worsening 1" in page.findtext(".//h1")
    assert (page.findtext(".//del"), page.findtext(".//ins")) == ("buton", "button")
    assert "1,197" in sections["funnel"] and "duplicate" not in sections["funnel"]
    assert len(page.findall(".//polyline")) == 2
    assert not page.xpath("//script | //img | //link | //@src | //@href")
    assert page.findtext(".//title").endswith(MARKUP)
    assert all(MARKUP in sections[name] for name in ("overview", "changes", "fixes", "curves", "attention"))


def test_the_page_is_whole_and_text_stays_text(html):
    check_full_page(html)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_sees_the_same(html, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(html, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update dump-dom" + (" no-sandbox" if os.geteuid() == 0 else "")
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    check_full_page(
        subprocess.run([*command, path.as_uri()], capture_output=True, check=True, timeout=120).stdout
    )


def opening(**parts):
    return " ".join(
        lxml.html.fromstring(report(**parts)).get_element_by_id("overview").text_content().split()
    )


def test_it_opens_with_the_work_that_is_saved():
    # Of the 49 words, nine need an edit in the MT, and one in the output.
    text = opening()
    assert "thousand words 163.3 Post-editors have 183.7 to make on the MT, and 20.4 after" in text
    assert "10.0% → 90.0%" in text and "2026-03-02" in text and "held no other model" in text


@pytest.mark.parametrize(
    ("earlier", "output", "unseen", "said"),
    [
        (MT, OUTPUT, True, "Better 163.3 fewer edits"),
        (OUTPUT, MT, False, "Worse 163.3 more edits"),
        (PE, OUTPUT, False, "No clear change 20.4 more edits"),
    ],
)
def test_it_compares_the_model_with_the_one_it_replaces(earlier, output, unseen, said):
    text = opening(output=output, replaced=Replaced("old", compare(earlier, output, PE, TER), unseen=unseen))
    assert said in text and ("may have trained on these" in text) != unseen


def test_changes_that_do_not_ship_are_marked_as_such():
    assert "makes none of the changes below" in report(shipped=None)


def test_a_model_without_edits_has_a_short_page():
    page = lxml.html.fromstring(report(shipped=None, output=MT))
    assert page.xpath("//section/@id") == ["overview", "scores", "meaning", "gate"]
    assert "returns the MT unchanged" in page.findtext(".//h1")


@pytest.mark.parametrize("values", [[0], [5, 5], [17.2, 21.6], [0.0003, 0.0011], [0, 123456]])
def test_an_axis_holds_its_values(values):
    axis = Axis(values)
    assert 2 <= len(axis.ticks) <= 7
    assert all(0 <= axis.percent(value) <= 100 for value in values)
