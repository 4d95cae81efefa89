import random

import pytest

from apecore.data.alignment import check_alignment, find_misalignment
from apecore.errors import UserError
from apecore.storage.corpus import Triple
from apecore.storage.lines import read_aligned


def read(prefix):
    return [Triple(*row) for row in read_aligned([prefix.with_suffix(f".{side}") for side in Triple._fields])]


def moved(triples, side, start, lines=None):
    """From `start` on, a side is shifted by `lines`, or else shuffled."""
    texts = [getattr(triple, side) for triple in triples]
    rest = texts[start:]
    rest = rest[lines:] + rest[:lines] if lines else random.Random(0).sample(rest, len(rest))
    return [
        triple._replace(**{side: text}) for triple, text in zip(triples, texts[:start] + rest, strict=True)
    ]


@pytest.mark.parametrize("side", Triple._fields)
@pytest.mark.parametrize("start", [0, 200, 300])
@pytest.mark.parametrize("lines", [1, -1, 17, None])
def test_a_side_that_is_out_of_step_is_named_with_the_place(corpus, side, start, lines):
    sides = "the source" if side == "src" else "the MT and the post-edits"
    with pytest.raises(UserError, match=f"--train: {sides}.* out of step.* number {start + 1} on"):
        check_alignment(moved(read(corpus / "train"), side, start, lines), 400, "--train")


@pytest.mark.parametrize(
    "change",
    [
        lambda triple: triple,
        lambda triple: triple._replace(mt=triple.pe),
        lambda triple: triple._replace(src=None),
        lambda triple: triple._replace(src="the same"),
        lambda triple: Triple("a", "b", "c"),
        lambda triple: Triple("", "", ""),
    ],
)
@pytest.mark.parametrize("size", [1, 20, 400])
def test_data_with_nothing_to_gain_or_to_judge_passes(corpus, change, size):
    assert find_misalignment(map(change, read(corpus / "train")[:size]), size) is None


def test_a_short_stretch_does_not_stop_a_run(corpus):
    triples = moved(read(corpus / "train") * 10, "pe", 3900, 1)
    assert find_misalignment(triples, 4000).first == 3901
    check_alignment(triples, 4000, "--train")


@pytest.mark.parametrize("name", ["apertium-en-es", "mlqe-en-de", "mlqe-et-en", "wmt-de-en-medical"])
def test_real_corpora_pass_unless_they_are_shifted(shared, name):
    triples = read(shared / "data" / name / "train")[:3000]
    for rows in (triples, sorted(triples)):
        assert find_misalignment(rows, 3000) is None
        for side in Triple._fields:
            assert find_misalignment(moved(rows, side, 1500, 1), 3000).share > 0.25
