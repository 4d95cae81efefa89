"""Trained members, decoded together, as a corrector."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from apecore.editing.corrector import Segment
from apecore.errors import UserError
from apecore.metrics.ter import corpus_ter
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus, Words
from apecore.storage.files import read_json
from apecore.text.edits import WordEdit, apply_edits
from neural.decoding.mbr import Samples, mbr_edits
from neural.member import KIND, EditMember
from neural.sampler import DESIGN, Sampler
from neural.translator.member import KIND as TRANSLATOR
from neural.translator.member import Translator

DECODING = "decoding.json"
SEGMENTS_AT_ONCE = 2000  # Bounds the memory that samples take.
LOADERS: dict[str, Callable[[Path, Runtime], Sampler]] = {KIND: EditMember.load, TRANSLATOR: Translator.load}

Decoded = tuple[list[WordEdit], Samples | None]  # A segment's edits, and what they were chosen from.


class Decoding(msgspec.Struct, frozen=True):
    """The settings of one mode."""

    members: int
    width: int  # Samples from each member, or the size of the beam.
    keep_bias: float = 0.0  # Added to the logit of KEEP in beam search.
    # In place of `width`, each member's number of samples and the votes that each of those has.
    draws: tuple[tuple[int, int], ...] = ()
    narrow: bool = False  # Only the first member and the last, a translator, which searches narrowly.


@dataclass(frozen=True, eq=False)
class NeuralCorrector:
    """Minimum Bayes risk decoding of the members' pooled samples, or a lone member's beam search.

    Each member samples the segments that are within its own limits.
    """

    members: Sequence[Sampler]
    decoding: Decoding

    @property
    def needs_source(self) -> bool:
        return any(member.needs_source for member in self.members)

    @property
    def max_words(self) -> int:
        return max(member.max_words for member in self.members)

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        sources = [segment.source_words for segment in segments] if self.needs_source else None
        proposed = []
        decoded = self._decode_all([segment.words for segment in segments], sources)
        for segment, (edits, samples) in zip(segments, decoded, strict=True):
            proposed.append(edits)
            if edits and samples:
                segment.memo[self] = samples
        return proposed

    def alternatives(self, segments: Sequence[Segment], outputs: Sequence[Words]) -> list[list[Words]]:
        """From the samples that `propose` drew."""
        return [
            segment.memo[self].nbest(segment.words, output) if self in segment.memo else []
            for segment, output in zip(segments, outputs, strict=True)
        ]

    def edits(self, mt: Sequence[Words], src: Sequence[Words] | None) -> list[list[WordEdit]]:
        """For each segment; none for one that is empty, or too long for every member."""
        return [edits for edits, _ in self._decode_all(mt, src)]

    def ter(self, corpus: Corpus) -> float:
        return corpus_ter(
            list(map(apply_edits, corpus.mt, self.edits(corpus.mt, corpus.src), strict=True)), corpus.pe
        )

    def _decode_all(self, mt: Sequence[Words], src: Sequence[Words] | None) -> Iterator[Decoded]:
        src = src or [[] for _ in mt]
        for start in range(0, len(mt), SEGMENTS_AT_ONCE):
            yield from self._decode(
                mt[start : start + SEGMENTS_AT_ONCE], src[start : start + SEGMENTS_AT_ONCE]
            )

    def _decode(self, mt: Sequence[Words], src: Sequence[Words]) -> list[Decoded]:
        first, width = self.members[0], self.decoding.width
        if len(self.members) == 1 and isinstance(first, EditMember) and first.settings.search == "beam":
            search = partial(first.beam_edits, keep_bias=self.decoding.keep_bias)
            return [(edits, None) for edits in within_limits(first, search, mt, src, width)]
        widths, votes = zip(*self.decoding.draws or [(width, 1)] * len(self.members), strict=True)
        searches = [member.samples for member in self.members]
        if self.decoding.narrow:
            searches[-1] = partial(searches[-1], narrow=True)  # type: ignore[call-arg]
        members = zip(self.members, searches, widths, strict=True)
        return pooled_edits(
            mt, [within_limits(each, search, mt, src, n) for each, search, n in members], votes
        )


def within_limits[T](
    member: Sampler,
    search: Callable[[list[Words], list[Words], int], list[list[T]]],
    mt: Sequence[Words],
    src: Sequence[Words],
    width: int,
) -> list[list[T]]:
    """What `search` finds for each segment, and nothing for one that the member cannot be given."""
    indices = [index for index in range(len(mt)) if _fits(member, mt[index], src[index])]
    results = search([mt[index] for index in indices], [src[index] for index in indices], width)
    found = dict(zip(indices, results, strict=True))
    return [found.get(index, []) for index in range(len(mt))]


def pooled_edits(
    mt: Sequence[Words], drawn: Sequence[list[list[Words]]], votes: Sequence[int]
) -> list[Decoded]:
    """From each member's samples of each segment."""
    pools = (
        Samples(
            sample for samples, count in zip(of_segment, votes, strict=True) for sample in samples * count
        )
        for of_segment in zip(*drawn, strict=True)
    )
    return [
        (mbr_edits(words, pool) if pool.texts else [], pool) for words, pool in zip(mt, pools, strict=True)
    ]


def _fits(member: Sampler, mt: Words, src: Words) -> bool:
    return 0 < len(mt) <= member.max_words and (len(src) <= member.max_words or not member.needs_source)


def member_folder(model_dir: Path, number: int) -> Path:
    return model_dir / f"member-{number}"


def load_member(folder: Path, runtime: Runtime) -> Sampler:
    """Of the kind that its folder names. The first format names none."""
    kind = read_json(folder / DESIGN, dict).get("kind", KIND)
    if kind not in LOADERS:
        raise UserError(f"{folder} holds a member of the unknown kind '{kind}'. Upgrade chained-ape.")
    return LOADERS[kind](folder, runtime)


def load(model_dir: Path, runtime: Runtime, mode: str = "best") -> NeuralCorrector:
    decoding = read_json(model_dir / DECODING, dict[str, Decoding])[mode]
    numbers = (1, decoding.members) if decoding.narrow else range(1, decoding.members + 1)
    return NeuralCorrector([load_member(member_folder(model_dir, n), runtime) for n in numbers], decoding)
