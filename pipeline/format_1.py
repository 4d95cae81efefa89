"""A `model.json` of format 1 has no checksum of its own, but its parts must agree with each other."""

from typing import TYPE_CHECKING, Any

from apecore.editing.kinds import BEST, MODES

if TYPE_CHECKING:
    from pipeline.model_directory import Model

FIELDS = {"format", "format_version", "text", "modes", "trained_with", "checksums"}
PASSED = ("a significant gain", "the gate is off")


def is_consistent(fields: dict[str, Any], model: Model) -> bool:
    recipe, text = model.trained_with.get("recipe"), model.text
    if set(fields) != FIELDS or set(model.modes) != set(MODES) or not isinstance(recipe, dict):
        return False
    if text.protect != recipe.get("protect") or (text.protected_terms and not text.protect):
        return False
    for name, mode in model.modes.items():
        phrase, neural = ("phrase", BEST), ("neural", name)
        steps = [(step.stage, step.mode) for step in mode.steps]
        passed = any(words in mode.reason for words in PASSED)
        if steps not in ([[phrase], [neural], [phrase, neural]] if passed else [[]]):
            return False
    used = {step.calibration for mode in model.modes.values() for step in mode.steps}
    return used == {name for name in model.checksums if name.startswith("calibration-")}
