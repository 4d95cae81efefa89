"""The real `TrainChainedAPE --target-lang de,fr,nl`."""

import shutil
from xml.sax.saxutils import escape, unescape

import pytest

from apecore.storage.files import folder_digests
from apecore.storage.lines import read_lines
from pipeline.model_folder import ModelFolder


@pytest.fixture
def train(luigi_command, tmp_path):
    def run(*args, **options):
        common = ["--source-lang", "en", "--stages", "memory"]
        return luigi_command("TrainChainedAPE", *common, *args, cwd=tmp_path, **options)

    return run


@pytest.mark.parametrize("workers", [1, 2])
def test_bad_data_loses_only_its_own_language(train, corpus, tmp_path, workers):
    for language in ("fr", "de", "nl"):
        shutil.copytree(corpus, tmp_path / language)
    (tmp_path / "fr/train.pe").write_text("one line\n")
    options = ["--train", "{lang}/train", "--workers", workers, "--target-lang"]
    result = train(*options, "fr,ja,de,nl", check=False)
    french, japanese = sorted(result.stderr.splitlines()[-2:])
    assert result.returncode == 1 and "de read train: running" in result.stderr
    assert "no new model for fr" in french and "same number of lines" in french
    assert "no new model for ja: Cannot find ja/train" in japanese
    assert [pair.target for pair in ModelFolder(tmp_path / "models").pairs.values()] == ["de", "nl"]

    assert "Nothing to do" in train(*options, "de,nl").stdout
    train(*options, "de", "--output", "alone")
    assert folder_digests(tmp_path / "alone") == folder_digests(tmp_path / "models/de")


def test_a_multilingual_tmx_gives_each_model_its_own_language(train, corpus, tmp_path):
    for side in ("mt", "pe"):
        rows = zip(
            *(map(escape, read_lines(corpus / f"train.{each}")) for each in ("src", side)), strict=True
        )
        variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
        units = "".join(
            f'<tu tuid="{number}">{variant("en", src)}{variant("de", text)}{variant("nl", shouted)}</tu>'
            for number, (src, text) in enumerate(rows)
            for shouted in [escape(unescape(text).upper())]
        )
        (tmp_path / f"{side}.tmx").write_text(f'<tmx><header srclang="en"/><body>{units}</body></tmx>')
    result = train("--train", "mt.tmx::pe.tmx", "--target-lang", "de, nl", "--output", "all")
    assert "postedit apply all " in result.stdout.splitlines()[-1]
    folder, src = ModelFolder(tmp_path / "all"), list(read_lines(corpus / "train.src"))
    for language in ("de", "nl"):
        recalled = [each.text for each in folder.load(folder.find(language)).edit(["?"] * len(src), src)]
        assert {text.isupper() for text in recalled if text != "?"} == {language == "nl"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--train", "de/train"], "gives de/train.src to every language"),
        (["--mt-command", "cat"], "--mt-command must hold {lang}"),
        (["--target-lang", "de,DE"], "names DE twice"),
        (["--target-lang", "de,"], "takes language codes"),
        (["--output", "one"], "is one model"),
        (["--engine", "none"], "Error: --engine takes"),
    ],
)
def test_what_is_wrong_for_all_stops_at_once(train, corpus, tmp_path, options, cause):
    for language in ("de", "nl"):
        (tmp_path / language).symlink_to(corpus)
    (tmp_path / "one").mkdir()
    (tmp_path / "one/model.json").write_text('{"format": "chained-ape model"}')
    result = train("--train", "{lang}/train", "--target-lang", "de,nl", *options, check=False)
    assert result.returncode == 1 and cause in result.stderr.splitlines()[-1]
    assert not (tmp_path / "models").exists()
