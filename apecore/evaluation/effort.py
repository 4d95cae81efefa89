"""What a model saves its post-editors, beside the MT and beside the model that it replaces."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from apecore.metrics.scorer import Scorer


class Effort(msgspec.Struct, frozen=True):
    """What is left to do after a system."""

    edits: float  # TER's, for each thousand words of post-edit.
    finished: float  # The share of segments that already equal their post-edit.


class Comparison(msgspec.Struct, frozen=True):
    """`better` and `worse` count segments by their own TER under the new model. `p_value` is two-sided."""

    earlier: Effort
    better: int
    worse: int
    p_value: float


def effort(texts: Sequence[str], pe: Sequence[str], scorer: Scorer) -> Effort:
    finished = sum(text.strip() == wanted.strip() for text, wanted in zip(texts, pe, strict=True))
    ter = scorer.scores(scorer.statistics(texts, pe))["ter"]
    return Effort(round(10 * ter, 1), round(finished / len(pe), 4))


def compare(earlier: Sequence[str], new: Sequence[str], pe: Sequence[str], scorer: Scorer) -> Comparison:
    from apecore.metrics.significance import bootstrap
    from apecore.metrics.ter import improved_and_deteriorated

    ter = scorer.metrics["ter"]
    before, after = ter.statistics(earlier, pe), ter.statistics(new, pe)
    p_value = bootstrap(ter, after).p_different_from(bootstrap(ter, before))
    return Comparison(effort(earlier, pe, scorer), *improved_and_deteriorated(before, after), p_value)
