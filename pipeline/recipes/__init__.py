"""Reading a recipe, bundled or the user's own, with `--set` laid over it."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from apecore.errors import UserError
from apecore.storage.lines import read_lines
from pipeline.kinds import BUILT_IN, find_kind
from tasks.job import recipe_type

BUNDLED = Path(__file__).parent
SWITCHES = {
    "on": True,
    "true": True,
    "yes": True,
    "1": True,
    "off": False,
    "false": False,
    "no": False,
    "0": False,
}


def load_recipe(
    name: str, overrides: str = "", kinds: Iterable[str] = BUILT_IN, default: str = "default"
) -> Any:
    """A `Recipe`, with a section for each of `kinds`. The recipe `default` is read in place of "default"."""
    recipe = recipe_type(*map(find_kind, kinds))
    defaults = dict(_flatten(msgspec.to_builtins(recipe())))
    values = _read(name, default)
    _check(values, recipe, f"the recipe {name}")
    # A comma inside brackets is part of a list.
    for item in filter(None, map(str.strip, re.split(r",(?![^\[]*\])", overrides))):
        key, equals, text = map(str.strip, item.partition("="))
        if not equals:
            raise UserError(f"--set takes key=value pairs, such as gate=off, but got '{item}'.")
        values[key] = _parse(text, defaults.get(key))
    return _check(values, recipe, "--set")


def _read(name: str, default: str) -> dict[str, Any]:
    bundled = {path.stem: path for path in sorted(BUNDLED.glob("*.toml"))}
    path = bundled.get(default if name == "default" else name, Path(name))
    if not path.is_file():
        raise UserError(f"There is no recipe '{name}'. Give a TOML file, or one of: {', '.join(bundled)}.")
    try:
        values = dict(_flatten(tomllib.loads("\n".join(read_lines(path)))))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from error
    base = values.pop("extends", None if name in bundled else "default")
    if base not in (None, *bundled):
        raise UserError(f"{path} extends '{base}', which is not one of: {', '.join(bundled)}.")
    return (_read(base, default) if base else {}) | values


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _parse(text: str, default: Any) -> Any:
    if isinstance(default, bool):
        return SWITCHES.get(text.lower(), text)
    if isinstance(default, float):
        with suppress(ValueError):
            return float(text)
    with suppress(tomllib.TOMLDecodeError):
        value = tomllib.loads(f"value = {text}")["value"]
        if isinstance(value, str) or not isinstance(default, str):
            return value
    return text


def _check(values: dict[str, Any], recipe: Any, origin: str) -> Any:
    defaults = dict(_flatten(msgspec.to_builtins(recipe())))
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if key.startswith("neural.encoder"):
            raise UserError(
                f"{key}, in {origin}, is no longer a setting: a fine-tuned translator has replaced the "
                "encoder. Delete it, and use --recipe pretrained or neural.translator."
            )
        if key not in defaults:
            raise UserError(f"Unknown setting '{key}' in {origin}. {_suggest(key, list(defaults))}")
        *sections, last = key.split(".")
        table = nested
        for section in sections:
            table = table.setdefault(section, {})
        table[last] = value
    try:
        return msgspec.convert(nested, recipe)
    except msgspec.ValidationError as error:
        raise UserError(f"Bad value in {origin}: {str(error).replace('`$.', '`')}") from error


def _suggest(key: str, known: list[str]) -> str:
    name = key.rpartition(".")[2]
    nearest = [other for other in known if other.rpartition(".")[2] == name]
    nearest = nearest or difflib.get_close_matches(key, known, n=1, cutoff=0.5)
    return f"Did you mean {' or '.join(nearest)}?" if nearest else f"The settings are: {', '.join(known)}."
