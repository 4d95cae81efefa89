"""Whether later correctors should edit a corrector's output, or the MT itself."""

from apecore.metrics.ter import corpus_ter
from apecore.progress import log
from apecore.storage.corpus import Corpus, Words

# Below this, the first corrector's mistakes cost the next more than its fixes save.
MIN_ERRORS_REMOVED = 0.05


def chaining_pays(name: str, tune: Corpus, output: list[Words]) -> bool:
    before, after = corpus_ter(tune.mt, tune.pe), corpus_ter(output, tune.pe)
    pays = after < before * (1 - MIN_ERRORS_REMOVED)
    edited = "its output" if pays else "the MT itself"
    log.info(
        f"chain: the {name} stage takes TER from {before:.2f} to {after:.2f}, so later ones edit {edited}"
    )
    return pays
