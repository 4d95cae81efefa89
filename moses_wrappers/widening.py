"""Which phrase lengths and distortion limits to try."""

from itertools import product

from moses_wrappers.settings import PhraseSettings

Limits = tuple[int, int]  # The longest phrase, and the distortion limit.

SWEEP = list(product((2, 4, 7), (0, 2, 4)))
PAPER_LIMITS, WIDE_LIMITS = (4, 2), (7, 4)
MIN_TER_TO_WIDEN = 40
MAX_TRIPLES_TO_WIDEN = 250_000  # Longer phrases take more memory.


def first_limits(settings: PhraseSettings) -> list[Limits]:
    return SWEEP if settings.sweep else [(settings.max_length, settings.distortion_limit)]


def all_limits(settings: PhraseSettings, input_ter: float, triples: int) -> list[Limits]:
    """MT that needs rewriting more than mending also gets wider limits."""
    first = first_limits(settings)
    widens = settings.widen and input_ter >= MIN_TER_TO_WIDEN and triples <= MAX_TRIPLES_TO_WIDEN
    return [*first, WIDE_LIMITS] if widens and first == [PAPER_LIMITS] else first
