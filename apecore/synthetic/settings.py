"""The `[synthetic]` section of a recipe."""

from apecore.settings import Settings


class SyntheticSettings(Settings):
    pass
