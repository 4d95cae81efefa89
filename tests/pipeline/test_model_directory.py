import json
import shutil
from itertools import count
from pathlib import Path

import msgspec
import pytest

from apecore.errors import UserError
from apecore.storage import files
from apecore.storage.lines import read_lines
from pipeline import PostEditor
from pipeline.model_directory import Contents, load_model, open_model, publish

SAVED = Path(__file__).with_name("saved") / "format-1"
MT, SRC = (list(read_lines(SAVED / f"test.{side}")) for side in ("mt", "src"))


def contents(name):
    model = open_model(SAVED / name)
    return Contents(model, {file: SAVED / name / model.weights / file for file in model.checksums}, {})


def texts(editor):
    return [result.text for result in editor.edit(MT, SRC)]


def expected(name):
    return list(read_lines(SAVED / f"{name}-best.ape"))


def edit_json(folder, change):
    fields = json.loads((folder / "model.json").read_text())
    change(fields)
    (folder / "model.json").write_text(json.dumps(fields))


@pytest.fixture
def model(tmp_path):
    publish(contents("editor"), tmp_path / "model")
    return tmp_path / "model"


EDITS_THAT_CONTRADICT = [
    lambda fields: fields["text"].update(protect=False),
    lambda fields: fields["modes"]["best"]["links"].reverse(),
    lambda fields: fields["modes"]["best"]["links"].pop(),
    lambda fields: fields["modes"]["fast"]["links"].clear(),
    lambda fields: fields["modes"].update(best=fields["modes"]["fast"]),
    lambda fields: fields["modes"].pop("fast"),
    lambda fields: fields["checksums"].pop("spacing.json"),
    lambda fields: fields.update(format_version=3 - fields["format_version"]),
]
OTHER_EDITS = [
    lambda fields: fields["text"].update(tokenized=True),
    lambda fields: fields["text"].update(target_lang="fr"),
    lambda fields: fields["text"].update(protected_terms=["Akte"]),
    lambda fields: fields.pop("checksum"),
]


@pytest.mark.parametrize("change", EDITS_THAT_CONTRADICT + OTHER_EDITS)
def test_an_edited_model_json_is_refused(model, change):
    edit_json(model, change)
    with pytest.raises(UserError, match="damaged"):
        open_model(model)


@pytest.mark.parametrize("change", EDITS_THAT_CONTRADICT)
def test_format_1_is_refused_where_it_contradicts_itself(tmp_path, change):
    model = shutil.copytree(SAVED / "editor", tmp_path / "model")
    edit_json(model, change)
    with pytest.raises(UserError, match="damaged"):
        open_model(model)


def test_the_layout_of_model_json_does_not_matter(model):
    fields = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(fields, indent=8, sort_keys=True), newline="\r\n")
    assert open_model(model).format_version == 2


@pytest.mark.parametrize("spoil", [lambda data: b"", lambda data: b"\xff" * len(data)])
def test_a_loaded_model_no_longer_needs_its_files(model, spoil):
    editor = PostEditor.load(model, threads=1)
    for path in filter(Path.is_file, model.rglob("*")):
        path.write_bytes(spoil(path.read_bytes()))
    assert texts(editor) == expected("editor")


def test_weights_that_change_during_loading_are_refused(model):
    with pytest.raises(UserError, match=r"spacing\.json has changed"):
        load_model(model, lambda saved: (model / saved.weights / "spacing.json").write_text("{}"))


@pytest.mark.parametrize("spoil", [lambda data: data[:-9], lambda data: data.replace(b"weight", b"wright")])
def test_bad_neural_weights_under_good_checksums_are_refused(tmp_path, spoil):
    (saved, weights, _), name = contents("editor"), "neural/member-1/weights.safetensors"
    (bad := tmp_path / "bad").write_bytes(spoil(weights[name].read_bytes()))
    saved = msgspec.structs.replace(saved, checksums=saved.checksums | {name: files.file_digest(bad)})
    publish(Contents(saved, weights | {name: bad}, {}), tmp_path / "model")
    with pytest.raises(UserError, match="safetensors is damaged"):
        PostEditor.load(tmp_path / "model")


def test_a_model_that_is_replaced_at_any_moment_of_loading_is_the_old_or_the_new(model, monkeypatch):
    old, new, real_open = contents("editor"), contents("chained"), Path.open
    for moment in count():
        publish(old, model)
        opened = count()

        def open_and_replace(path, *args, moment=moment, opened=opened, **options):
            if next(opened) == moment:
                publish(new, model)
            return real_open(path, *args, **options)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", open_and_replace)
            editor = PostEditor.load(model, threads=1)
        is_replaced = open_model(model).weights == new.model.weights
        assert len(editor._editor.corrector.correctors) == (1 if is_replaced else 2)
        if not is_replaced:
            break
    assert moment > 20
