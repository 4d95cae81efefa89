"""Finding repeated and held-out lines in all shards, in memory that does not grow with them."""

import html
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from apecore.crawl.cleaning import KEYS, read_cleaned
from apecore.crawl.sentences import split_sentences
from apecore.crawl.wellformed import check_lines

FRESH = "fresh.bits"  # One bit for each cleaned line, in the order of the shards.
BATCH = 1 << 18  # Keys that are sorted at once.
_RECORD = np.dtype([("key", np.uint64), ("line", np.int64)])


def text_keys(segments: Iterable[str]) -> np.ndarray:
    """The key of each segment, whether or not Moses's tokeniser has escaped it."""
    return check_lines("".join(html.unescape(segment).replace("\n", " ") + "\n" for segment in segments))[1]


def sentence_keys(segments: Sequence[str], language: str) -> np.ndarray:
    """The keys of these segments, and of the sentences that a web page would have them split into."""
    return np.unique(text_keys([*segments, *split_sentences("\n".join(segments), language).split("\n")]))


def mark_fresh(shards: Sequence[Path], held_out: np.ndarray, out: Path) -> dict[str, int]:
    """Mark the first line of each key that is not held out.

    Keys are dealt into files by value, so that each file can be sorted alone.
    """
    total = sum((shard / KEYS).stat().st_size // 8 for shard in shards)
    buckets = [out / f"bucket.{number}" for number in range(total // BATCH + 1)]
    first_line = 0
    for keys in _key_batches(shards):
        records = np.empty(len(keys), _RECORD)
        records["key"], records["line"] = keys, np.arange(first_line, first_line + len(keys))
        first_line += len(keys)
        records = _firsts(records)  # So that one endlessly repeated line cannot swell a bucket.
        limits = np.array([(number << 64) // len(buckets) for number in range(1, len(buckets))], np.uint64)
        for bucket, part in zip(buckets, np.split(records, records["key"].searchsorted(limits)), strict=True):
            with bucket.open("ab") as file:
                file.write(part.data)
    fresh = np.memmap(out / FRESH, np.uint8, "w+", shape=total // 8 + 1)
    distinct = kept = 0
    for bucket in buckets:
        records = _firsts(np.fromfile(bucket, _RECORD))
        lines = records["line"][~np.isin(records["key"], held_out, assume_unique=True)]
        np.bitwise_or.at(fresh, lines >> 3, (1 << (lines & 7)).astype(np.uint8))
        distinct, kept = distinct + len(records), kept + len(lines)
        bucket.unlink()
    fresh.flush()
    return {"duplicate": total - distinct, "in dev or test": distinct - kept}


def fresh_lines(shards: Sequence[Path], marks: Path) -> Iterator[list[str]]:
    fresh = np.memmap(marks / FRESH, np.uint8, "r")
    first_line = 0
    for shard in shards:
        for lines in read_cleaned(shard):
            numbers = np.arange(first_line, first_line + len(lines))
            first_line += len(lines)
            yield list(compress(lines, (fresh[numbers >> 3] >> (numbers & 7) & 1).tolist()))


def _key_batches(shards: Sequence[Path]) -> Iterator[np.ndarray]:
    batch = b""
    for shard in shards:
        with (shard / KEYS).open("rb") as file:
            while keys := file.read(8 * BATCH - len(batch)):
                batch += keys
                if len(batch) == 8 * BATCH:
                    yield np.frombuffer(batch, np.uint64)
                    batch = b""
    yield np.frombuffer(batch, np.uint64)


def _firsts(records: np.ndarray) -> np.ndarray:
    """The first record of each key, sorted by key."""
    return records[np.unique(records["key"], return_index=True)[1]]
