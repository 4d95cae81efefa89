"""A hash set of non-negative integers in one array. A key's slot is its index into arrays of values."""

import numpy as np

from apecore.kernels import inlined, kernel, search_kernel

EMPTY = -1
SCATTER = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)


def new_table(capacity: int) -> np.ndarray:
    return np.full(2 * capacity + 1, EMPTY, np.int64)


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One key for two numbers below 2**31. Kernels write the same as `first << 32 | second`."""
    return first.astype(np.int64) << 32 | second


@inlined
def probe(table: np.ndarray, key: int) -> int:
    """The slot that holds `key`, or else the empty one where it belongs."""
    slot = int(np.int64((np.uint64(key) * SCATTER >> HALF) * np.uint64(len(table)) >> HALF))
    while table[slot] != key and table[slot] != EMPTY:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@inlined
def mix(digest: int, value: int) -> int:
    """Add a value to a 63-bit hash. The sums are unsigned, as signed overflow is undefined in Numba."""
    mixed = (np.uint64(digest ^ digest >> 32) + np.uint64(value + 1)) * SCATTER
    return int(np.int64(mixed >> np.uint64(1)))


@kernel
def insert(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The slot of each key, which is added if it is new."""
    slots = np.empty(len(keys), np.int32)
    for index, key in enumerate(keys):
        slots[index] = probe(table, key)
        table[slots[index]] = key
    return slots


def find(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The slot of each key, or -1."""
    _probe_each(table, keys, slots := np.empty(len(keys), np.int64))
    return np.where(table[slots] == keys, slots, -1)


@search_kernel
def _probe_each(table: np.ndarray, keys: np.ndarray, slots: np.ndarray) -> None:
    for index in range(len(keys)):
        slots[index] = probe(table, keys[index])
