"""The `[synthetic]` section of a recipe."""

from typing import Literal

from apecore.settings import Count, Settings

Ranking = Literal["contrast", "kenlm"]


class SyntheticSettings(Settings, frozen=True):
    size: Count = 500_000  # Triples to make.
    select: Count | None = None  # Lines to make them from; by default four for each triple.
    ranking: Ranking = "contrast"
    mt: Literal["undo", "translate"] = "undo"  # Undo real edits, or use a PE→MT model as the paper does.
    candidates: Count = 1000  # How many triples each real one chooses from.
    epochs: Count = 5  # Rounds of tuning the PE→SRC and PE→MT models.
    max_shards: Count | None = None  # Read only the first shards of a crawl.
    base_url: str = "https://data.commoncrawl.org/"  # Where the `crawl-data/` paths of a local list are.

    @property
    def lines_to_select(self) -> int:
        return self.select or 4 * self.size
