"""Cleaning one shard: its well-formed lines go into a folder, beside their keys."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np
from xopen import xopen

from apecore.crawl.reading import chunks, read_shard, whole_lines
from apecore.crawl.wellformed import KEPT, REASONS, check_lines
from apecore.errors import UserError
from apecore.progress import track

LINES, KEYS = "lines.txt.gz", "keys.u64"


def clean_shard(path: Path, address: str, language: str, out: Path) -> dict[str, int]:
    """Clean the shard at `address`, of which `path` is a copy. Count the lines read, and the drops."""
    counts = np.zeros(len(REASONS) + 1, np.int64)
    skipped: Counter[str] = Counter()
    with xopen(out / LINES, "wb", compresslevel=1, threads=0) as lines, (out / KEYS).open("wb") as keys:
        for block in track(_blocks(path, address, language, skipped), f"Cleaning {address}", unit="blocks"):
            verdicts, block_keys = check_lines(block)
            counts += np.bincount(verdicts, minlength=len(counts))
            kept = verdicts == KEPT
            lines.write("\n".join([*compress(block.split("\n"), kept.tolist()), ""]).encode())
            keys.write(block_keys[kept].data)
    drops = {reason: int(counts[verdict]) for verdict, reason in REASONS.items()}
    return {"lines read": int(counts.sum()) + skipped.total(), **skipped, **drops}


def read_cleaned(folder: Path) -> Iterator[list[str]]:
    with xopen(folder / LINES, "rb", threads=0) as file:
        for block in whole_lines(chunks(file)):
            yield block.split("\n")[:-1]


def _blocks(path: Path, address: str, language: str, skipped: Counter[str]) -> Iterator[str]:
    try:
        yield from read_shard(path, language, skipped)
    except Exception as error:  # Each library that xopen may choose has errors of its own.
        raise UserError(
            f"The shard {address} is truncated or damaged: {error}. "
            "Replace it or leave it out; the finished shards stay cached."
        ) from error
