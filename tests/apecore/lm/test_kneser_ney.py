import gzip

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from apecore.lm.kneser_ney import write_arpa
from apecore.storage.corpus import read_words


def entries(path):
    rows = (line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().split("\n"))
    return {row[1]: (float(row[0]), float(row[2]) if row[2:] else 0) for row in rows if len(row) > 1}


def test_equals_lmplz(shared, tmp_path):
    small = shared / "moses-reference" / "small"
    write_arpa(read_words(small / "train.pe"), 3, tmp_path / "lm.arpa.gz")
    ours, theirs = entries(tmp_path / "lm.arpa.gz"), entries(small / "lm.arpa.gz")
    assert ours.keys() == theirs.keys()
    assert max(abs(a - b) for key in ours for a, b in zip(ours[key], theirs[key], strict=True)) < 2e-3


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "ü", "<s>", "</s>", "<unk>"]), max_size=6), max_size=30),
    st.integers(2, 5),
)
@example([], 3)
@example([[]], 5)
@example([["a", "b"]] * 500, 3)
def test_kenlm_reads_a_distribution_from_any_text(tmp_path_factory, sentences, order):
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    write_arpa(sentences, order, path)
    model = pytest.importorskip("kenlm").Model(str(path))
    words = [word for word in ("a", "b", "ü") if word in model] + ["unseen", "</s>"]
    for context in ("", "a", "a b", "b b ü a"):
        scores = (list(model.full_scores(f"{context} {word}", eos=False))[-1][0] for word in words)
        assert sum(10**score for score in scores) == pytest.approx(1, abs=1e-3)


def test_is_repeatable(tmp_path):
    for name in ("a.gz", "b.gz"):
        write_arpa([["x", "y"], ["y"]], 3, tmp_path / name)
    assert (tmp_path / "a.gz").read_bytes() == (tmp_path / "b.gz").read_bytes()
