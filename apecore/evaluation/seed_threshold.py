"""How far the rules of a memory's seed can be trusted, on top of the system that ships."""

from collections.abc import Sequence
from pathlib import Path

from apecore.editing.corrector import make_segments, proposals
from apecore.editing.editor import Editor
from apecore.evaluation.calibrate import calibrate
from apecore.memory.memory import SEED_THRESHOLD, Memory
from apecore.storage.corpus import Corpus, Triple
from apecore.storage.files import write_json

MAX_THRESHOLD = 0.9  # A rule as sure as this stands on its own record, however rare it is in dev.


def set_threshold(folder: Path, shipped: Editor, tune: Sequence[Triple]) -> None:
    """Find how sure the seed's rules must be to help where the other stages have had their turn."""
    text = shipped.tokenizers
    segments = make_segments(text, [triple.mt or "" for triple in tune], [triple.src for triple in tune])
    drafts, memory = shipped.drafts(segments), Memory(folder)
    edits = proposals(memory, drafts)
    if any(edits):
        corpus = Corpus(
            None, [draft.words for draft in drafts], [text.target.words(triple.pe) for triple in tune]
        )
        write_json(folder / SEED_THRESHOLD, min(calibrate(edits, corpus).threshold, MAX_THRESHOLD))
