import random

from apecore.storage.lines import read_lines
from moses_wrappers.embedded.engine import EmbeddedEngine
from moses_wrappers.files import FORWARD, REVERSE, TRAIN_E, TRAIN_F, write_pairs
from moses_wrappers.settings import PhraseSettings


def links(path):
    return {(number, link) for number, line in enumerate(read_lines(path)) for link in line.split()}


def test_learns_a_cipher_whose_first_words_swap_places(tmp_path):
    rng = random.Random(1)
    numbers = [rng.sample(range(30), 5) for _ in range(500)]
    f = [[f"f{n}" for n in row] for row in numbers]
    e = [[f"e{n}" for n in (row[1], row[0], *row[2:])] for row in numbers]
    write_pairs(f, e, tmp_path / TRAIN_F, tmp_path / TRAIN_E)
    EmbeddedEngine(PhraseSettings()).align(tmp_path, tmp_path)
    expected = {(number, link) for number in range(500) for link in ("1-0", "0-1", "2-2", "3-3", "4-4")}
    assert links(tmp_path / FORWARD) == links(tmp_path / REVERSE) == expected


def test_finds_the_links_on_which_fast_align_is_sure(reference, tmp_path):
    EmbeddedEngine(PhraseSettings()).align(reference, tmp_path)
    sure = links(reference / FORWARD) & links(reference / REVERSE)
    assert len(sure & links(tmp_path / FORWARD) & links(tmp_path / REVERSE)) > 0.92 * len(sure)
