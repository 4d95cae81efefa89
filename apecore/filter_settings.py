"""The `[filters]` section of a recipe."""

from apecore.settings import Settings


class FilterSettings(Settings):
    pass
