"""Cutting sources into shards, so that an engine translates only those that change."""

from collections.abc import Iterable, Iterator

from xxhash import xxh3_64_intdigest

MIN_SHARD, USUAL_SHARD, MAX_SHARD = 2_000, 5_000, 10_000


def cut_by_content(sources: Iterable[str]) -> Iterator[list[str]]:
    """A shard ends where a segment's hash says so. An added line then leaves later shards as they were."""
    shard: list[str] = []
    for source in sources:
        shard.append(source)
        may_end = xxh3_64_intdigest(source.encode()) % (USUAL_SHARD - MIN_SHARD) == 0
        if len(shard) >= (MIN_SHARD if may_end else MAX_SHARD):
            yield shard
            shard = []
    if shard:
        yield shard
