"""A saved phrase-based system, as a corrector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from apecore.editing.corrector import Segment
from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.corpus import Words
from apecore.storage.files import folder_digests, read_json
from apecore.text.edits import WordEdit, find_edits
from moses_wrappers.embedded.decoding.decoder import Decoder, Translation
from moses_wrappers.files import CHAIN, DECODER
from moses_wrappers.settings import PhraseSettings, Side

MAX_WORDS = 1000
NBEST = 24


@dataclass
class PhraseCorrector:
    folder: Path
    runtime: Runtime
    decoders: dict[Side, Decoder]
    max_words = MAX_WORDS

    def __post_init__(self) -> None:
        self._loaded = self._files_for_moses()

    def _files_for_moses(self) -> dict[str, str]:
        """Moses reads the folder anew for each batch."""
        return folder_digests(self.folder) if self.runtime.moses_root else {}

    def _check_unchanged(self) -> None:
        if self._files_for_moses() != self._loaded:
            raise UserError(f"{self.folder} has changed since the model was loaded. Load it again.")

    @property
    def needs_source(self) -> bool:
        return "src" in self.decoders

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        mt = [segment.words for segment in segments]
        if not self.needs_source:
            translations = self._translate("mt", mt)
            return [_edits(old, *new) if new else [] for old, new in zip(mt, translations, strict=True)]
        src = [segment.source_words for segment in segments]
        for side in self.decoders:
            src = [
                new.words if new else old for old, new in zip(src, self._translate(side, src), strict=True)
            ]
        return [find_edits(old, new) if new else [] for old, new in zip(mt, src, strict=True)]

    def alternatives(self, segments: Sequence[Segment], _outputs: Sequence[Words]) -> list[list[Words]]:
        if self.needs_source:
            return [[] for _ in segments]
        return self.decoders["mt"].nbest([segment.words for segment in segments], NBEST)

    def _translate(self, side: Side, segments: Sequence[Words]) -> list[Translation | None]:
        segments = [words if len(words) <= MAX_WORDS else [] for words in segments]
        translations = self.decoders[side].translate(segments, self.runtime.threads)
        if self.runtime.moses_root is None:
            return translations
        from moses_wrappers.external.moses import MosesEngine

        # Moses gives the words. The margins stay ours, so that one calibration serves both engines.
        settings = PhraseSettings(beam_size=self.decoders[side].beam.size)
        self._check_unchanged()
        outputs = MosesEngine(settings, self.runtime).translate(self.folder / side, segments)
        self._check_unchanged()
        return [
            Translation(words, own.margins if own else ())
            for words, own in zip(outputs, translations, strict=True)
        ]


def _edits(old: Words, new: Words, margins: Sequence[float]) -> list[WordEdit]:
    """The confidence of a group grows with the score that is lost by leaving its words alone."""
    edits, margin = find_edits(old, new), dict[int, float]()
    for start, end, _, group, *_ in edits:
        touched = margins[start:end] or margins[max(start - 1, 0) : end + 1]
        margin[group] = max((margin.get(group, 0.0), *touched))
    return [WordEdit(*edit[:4], margin[edit.group] / (1 + margin[edit.group])) for edit in edits]


def load(model_dir: Path, runtime: Runtime, mode: str = "best") -> PhraseCorrector:
    """Real Moses decodes if `runtime` has a `moses_root`, whichever engine trained the model."""
    sides = read_json(model_dir / CHAIN, list[Side])
    return PhraseCorrector(
        model_dir, runtime, {side: Decoder.load(model_dir / side / DECODER) for side in sides}
    )
