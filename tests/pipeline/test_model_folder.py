import json
import shutil
from pathlib import Path

import pytest

from apecore.errors import UserError
from pipeline.model_folder import ModelFolder, command_for

SAVED = Path(__file__).parent / "saved/format-1/editor"


def folder_of(path, *names):
    """Each name is `TARGET` or `SOURCE+TARGET`, with any remark after a `~`."""
    for name in names:
        source, _, target = name.partition("~")[0].rpartition("+")
        (path / name).mkdir()
        text = {"source_lang": source or "en", "target_lang": target}
        (path / name / "model.json").write_text(json.dumps({"format": "chained-ape model", "text": text}))
    return ModelFolder(path)


@pytest.mark.parametrize(
    ("names", "target", "source", "found"),
    [
        ("de fr", "DE_de.UTF-8", "en-GB", "de"),
        ("de fr", "fra", None, "fr"),
        ("de-DE fr", "de", None, "de-DE"),
        ("pt pt-BR", "pt_BR", None, "pt-BR"),
        ("pt pt-BR", "pt", None, "pt"),
        ("zh-CN zh-TW", "zh_Hant", None, "zh-TW"),
        ("sr sr-Latn", "sr@latin", None, "sr-Latn"),
        ("de fr+de", "de", "fr", "fr+de"),
        ("de de~old", "de", "en", "de"),
        ("de", None, None, "de"),
    ],
)
def test_a_language_finds_its_model(tmp_path, names, target, source, found):
    assert folder_of(tmp_path, *names.split()).find(target, source) == tmp_path / found


@pytest.mark.parametrize(
    ("names", "target", "source", "message"),
    [
        ("de pt-BR", "pt-PT", None, "no model for pt-PT, only for en to de, en to pt-BR"),
        ("zh", "zh-TW", None, "no model"),
        ("sr-Cyrl", "sr-Latn", None, "no model"),
        ("de@formal", "de@informal", None, "no model"),
        ("de", "de", "fr", "no model for fr to de"),
        ("de", "../ &", None, "no model"),
        ("pt-BR pt-PT", "pt", None, "More than one model fits pt: pt-BR, pt-PT"),
        ("de fr+de", "de", None, "More than one"),
        ("de fr", None, None, "not given"),
    ],
)
def test_variants_and_scripts_never_mix_and_nothing_is_guessed(tmp_path, names, target, source, message):
    with pytest.raises(UserError, match=message):
        folder_of(tmp_path, *names.split()).find(target, source)


def test_a_model_is_loaded_once_and_a_damaged_one_fails_alone(tmp_path):
    for name in ("de", "fr", ".unfinished"):
        shutil.copytree(SAVED, tmp_path / name)
    (tmp_path / "fr/model.json").write_text("{")
    folder = ModelFolder(tmp_path)
    assert [path.name for path in folder.pairs] == ["de", "fr"]
    assert folder.load(folder.find("de")) is folder.load(folder.find("de-AT"))
    with pytest.raises(UserError, match=r"fr/model\.json"):
        folder.load(folder.find("fr"))


def test_one_model_and_none(tmp_path):
    assert ModelFolder(SAVED).is_one_model and ModelFolder(SAVED).find("de", "en") == SAVED
    with pytest.raises(UserError, match="is not a model"):
        ModelFolder(tmp_path / "absent")


def test_a_language_stays_text_in_a_command():
    assert command_for("mt --to {lang} | awk '{print}'", "de;ls") == "mt --to 'de;ls' | awk '{print}'"
