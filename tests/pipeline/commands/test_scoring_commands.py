import argparse
import json

import pytest

from apecore.errors import UserError
from pipeline.commands import compare, score


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pe").write_text("a b c d e\n" * 600)
    (tmp_path / "mt").write_text("a b c d x\n" * 600)
    (tmp_path / "ape").write_text(
        "a b c d x\n" * 270 + "a b c d y\n" * 20 + "a b c y y\n" * 10 + "a b c d e\n" * 300
    )

    def run(command, line):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        command.run(parser.parse_args(line.split()))
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in line else output

    return run


def test_score_prints_only_the_metrics_asked_for(run):
    result = run(score, "--hyp mt --pe pe --metrics TER --json")
    assert result["ter"] == 20 and result["segments"] == 600
    assert "bleu" not in result and list(result["signatures"]) == ["ter"]
    assert "tok:none" in run(score, "--hyp mt --pe pe --tokenized")


def test_the_encoding_can_be_named(run, tmp_path):
    (tmp_path / "latin").write_text("Größe\n", "cp1252")
    (tmp_path / "bom").write_text("Größe\n", "utf-16")
    assert run(score, "--hyp latin --pe bom --encoding cp1252 --json")["ter"] == 0
    assert run(compare, "bom latin --pe bom --encoding cp1252 --json")["systems"][1]["ter"] == 0


def test_score_beside_the_mt(run):
    result = run(score, "--hyp ape --pe pe --mt mt --metrics bleu --json")
    assert (result["modified"], result["improved"], result["deteriorated"]) == (330, 300, 10)
    assert result["bleu"] > result["mt"]["bleu"] and result["p_values"] == {"bleu": 0.001}
    assert "TER   10.33  MT  20.00   -9.67  p = 0.001" in run(score, "--hyp ape --pe pe --mt mt")


def test_compare_tests_each_system_against_the_first(run):
    baseline, better, same = run(compare, "--pe pe mt ape mt --json")["systems"]
    assert (baseline["ter"], better["ter"]) == (20, 10.33)
    assert max(better["p_values"].values()) < 0.01 and min(same["p_values"].values()) == 1
    assert (
        run(compare, "--pe pe mt ape").count("better") == run(compare, "--pe pe ape mt").count("worse") == 3
    )
    assert run(compare, "--pe pe mt mt").count("not significant") == 3


def test_files_as_people_save_them(run, tmp_path):
    (tmp_path / "pe").write_text("a b\n\nc d\n")
    (tmp_path / "mt").write_bytes("\ufeffa\u2028b\r\n\r\nc d".encode())
    assert run(score, "--hyp mt --pe pe --json")["ter"] == 0


def test_a_table_with_both_sides(run, tmp_path):
    (tmp_path / "job.csv").write_text('source,Raw,Final\nx,"a b\nc x",a b c d\n')
    assert run(score, "--hyp job.csv --pe job.csv --columns mt=Raw,pe=Final --json")["ter"] == 25


@pytest.mark.parametrize(
    ("pe", "mt", "tokenize"), [("設定を開く", "設定を聞く", "char"), ("打开该文件", "打开此文件", "zh")]
)
def test_unspaced_text_is_recognised(run, tmp_path, pe, mt, tokenize):
    (tmp_path / "pe").write_text(pe)
    (tmp_path / "mt").write_text(mt)
    result = run(score, "--hyp mt --pe pe --json")
    assert result["ter"] == 20 and f"tok:{tokenize}" in result["signatures"]["bleu"]


@pytest.mark.parametrize(
    ("command", "line", "message"),
    [
        (score, "--hyp short --pe pe", "pe has 600, short has 1"),
        (compare, "--pe pe mt short", "short has 1"),
        (score, "--hyp missing --pe pe", "missing"),
        (score, "--hyp empty --pe empty", "empty has no post-edits"),
    ],
)
def test_bad_files_are_named(run, tmp_path, command, line, message):
    (tmp_path / "short").write_text("a\n")
    (tmp_path / "empty").touch()
    with pytest.raises(UserError, match=message):
        run(command, line)


def test_an_unknown_metric_is_named(run, capsys):
    with pytest.raises(SystemExit):
        run(score, "--hyp mt --pe pe --metrics ter,comet")
    assert "unknown metric 'comet'" in capsys.readouterr().err
