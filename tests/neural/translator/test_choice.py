import json

import pytest

from apecore.errors import UserError
from neural import downloads
from neural.translator.choice import T5_SMALL, choose

OPUS = f"Helsinki-NLP/opus-mt-et-en@{'a' * 40}"


@pytest.fixture(autouse=True)
def published(hub):
    hub(T5_SMALL, "t5")
    hub(OPUS, "marian")


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [("en_GB", "deu", T5_SMALL), ("et", "en", OPUS), ("de", "en", T5_SMALL), (None, "en", T5_SMALL)],
)
def test_the_language_pair_picks_a_pinned_model(source, target, expected):
    assert choose("auto", source, target) == expected
    assert (downloads.download(expected) / "model.safetensors").is_file()


@pytest.mark.parametrize(("source", "reason"), [("en", "opus-mt-en-es"), (None, "--source-lang")])
def test_without_a_model_the_run_says_so(source, reason, caplog):
    assert choose("auto", source, "es") == "none"
    assert "trains the editors alone" in caplog.text and reason in caplog.text


def test_without_the_extra_only_a_named_translator_is_an_error(monkeypatch, caplog):
    monkeypatch.setattr(downloads, "find_spec", lambda _: None)
    assert choose("auto", "en", "de") == "none"
    assert 'pip install ".[pretrained]"' in caplog.text
    with pytest.raises(UserError, match="pip install"):
        choose(T5_SMALL, "en", "de")


@pytest.mark.parametrize("name", ["nobody/nothing", "./no/such/folder", "google-t5/t5-small@other"])
def test_a_named_translator_is_never_replaced(name):
    with pytest.raises(UserError, match="is no folder, and cannot be downloaded"):
        choose(name, "en", "de")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "has no config.json"),
        ({"model_type": "bert"}, "of the type 'bert'"),
        ({"model_type": "marian", "share_encoder_decoder_embeddings": False}, "vocabulary for each language"),
    ],
)
def test_a_folder_that_is_no_translator_is_refused(config, message, tmp_path):
    if config:
        (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match=message):
        choose(str(tmp_path), "en", "de")
