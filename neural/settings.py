"""The `[neural]` section of a recipe."""

from apecore.settings import Settings


class NeuralSettings(Settings):
    pass
