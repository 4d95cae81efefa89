"""The `[phrase]` section of a recipe."""

from apecore.settings import Settings


class PhraseSettings(Settings):
    pass
