"""The `[filters]` section of a recipe."""

from typing import Annotated

import msgspec

from apecore.settings import Count, Settings, Share

Ratio = Annotated[float, msgspec.Meta(ge=1)]


class FilterSettings(Settings):
    max_words: Count = 150
    max_characters: Count = 1500  # The limit that holds for scripts without spaces.
    max_ratio: Ratio = 3.0  # Between the lengths of the MT and the post-edit, in characters.
    max_source_ratio: Ratio = 9.0  # Looser, since a Chinese character can stand for a whole word.
    min_similarity: Share = 0.13  # The share of short n-grams that the MT and the post-edit have in common.
    check_alignment: bool = True  # Whether data whose sides are out of step is an error.
