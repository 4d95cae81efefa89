import pytest

from apecore.errors import UserError
from pipeline.recipes import BUNDLED, load_recipe
from tasks.job import Recipe


@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*.toml")), ids=lambda path: path.stem)
def test_bundled_recipes_load(path):
    assert isinstance(load_recipe(path.stem), Recipe)


def test_only_the_recipes_that_say_so_download_a_translator():
    recipes = {path.stem: load_recipe(path.stem).neural.translator for path in BUNDLED.glob("*.toml")}
    assert {name for name in recipes if recipes[name] != "none"} == {"default", "quick", "pretrained"}


def test_set_lies_over_a_file_which_lies_over_a_bundled_recipe(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('\ufeffextends = "berard-forced"\r\n[neural]\r\nepochs = 7\r\nsize = 16\r\n')
    recipe = load_recipe(str(path), "gate=off, neural.epochs=3,filters.max_ratio=2,neural.dropout=.25")
    assert (recipe.gate, recipe.protect, recipe.filters.max_ratio) == (False, True, 2.0)
    neural = recipe.neural
    assert (neural.architecture, neural.size, neural.epochs, neural.dropout) == ("forced", 16, 3, 0.25)


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("default", "neural.epoch=3", "Unknown setting 'neural.epoch' in --set. Did you mean neural.epochs"),
        ("default", "dropout=0.1", "Did you mean neural.dropout"),
        ("default", "neural.epochs=0", r">= 1.*neural\.epochs"),
        ("default", "gate=maybe", "Expected `bool`.*gate"),
        ("default", "gate", "key=value"),
        ("pretrained", "neural.encoder_layers=6", "no longer a setting.*neural.translator"),
        ("default", "neural.members=1,neural.search=beam", "translator = 'none'"),
        ("quik", "", "no recipe 'quik'.*quick"),
    ],
)
def test_mistakes_are_named(name, overrides, message):
    with pytest.raises(UserError, match=message):
        load_recipe(name, overrides)


def test_without_a_translator_the_default_is_the_editors_and_keeps_the_users_settings(tmp_path):
    from pipeline import TrainChainedAPE

    def settled(**options):
        return TrainChainedAPE(**data, set="neural.dropout=0.3", **options).job.section("neural")

    for side in ("src", "mt", "pe"):
        (tmp_path / f"train.{side}").write_text("a\n")
    (tmp_path / "own.toml").write_text("neural.members = 5\n")
    data = {"train": str(tmp_path / "train"), "target_lang": "es", "work_dir": str(tmp_path), "device": "cpu"}
    assert settled() == load_recipe("editors", "neural.dropout=0.3").neural
    assert (
        settled(recipe=str(tmp_path / "own.toml"))
        == load_recipe("editors", "neural.dropout=0.3,neural.members=5").neural
    )
    assert settled(recipe="quick").size == 128
