import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

from apecore.errors import UserError
from apecore.settings import Runtime
from moses_wrappers.corrector import MAX_WORDS, load


@pytest.fixture
def model(train):
    """`teh` is always mended, and `colour` three times in four."""
    mt = [[f"a{i}", "teh", f"b{i}", "colour", f"c{i}"] for i in range(80)]
    pe = [[a, "the", b, "color" if i % 4 else word, c] for i, (a, _, b, word, c) in enumerate(mt)]
    return train(mt, pe).parent


def test_the_surer_edit_has_the_higher_confidence(propose, model):
    [[sure, less_sure]] = propose(load(model, Runtime()), [["x", "teh", "y", "colour", "z"]])
    assert (sure[:3], less_sure[:3]) == ((1, 2, ("the",)), (3, 4, ("color",)))
    assert 1 > sure.confidence > less_sure.confidence > 0


def test_edits_depend_on_the_segment_alone(propose, model):
    segments = [[f"x{i}", "teh", *["colour"] * (i % 3)] if i % 5 else [] for i in range(1200)]
    together = propose(load(model, Runtime(threads=3)), segments)
    alone = load(model, Runtime())
    assert together[::37] == [propose(alone, [words])[0] for words in segments[::37]]
    assert propose(alone, []) == []


def test_threads_may_share_a_corrector(propose, model):
    jobs = [[[f"x{i}", "teh", *["colour"] * ((i + job) % 7)] for i in range(600)] for job in range(8)]
    shared, alone = load(model, Runtime(threads=2)), load(model, Runtime())
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda job: propose(shared, job), jobs))
    assert together == [propose(alone, job) for job in jobs]


def test_a_used_corrector_works_after_a_fork(propose, model):
    segments, corrector = [["x", "teh", "y"]] * 1200, load(model, Runtime(threads=2))
    expected = propose(corrector, segments)

    def check():
        assert all(expected) and propose(corrector, segments) == expected

    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_longest_segment_is_edited_and_a_longer_one_is_not(propose, model):
    segments = [["teh"] + ["x"] * (MAX_WORDS - 1), ["teh"] + ["x"] * MAX_WORDS]
    assert list(map(len, propose(load(model, Runtime()), segments))) == [1, 0]


def test_real_moses_makes_the_same_edits(propose, model, moses):
    segments = [["x", "teh", "y", "colour", "z"], [], ["|"]]
    assert propose(load(model, moses(None).runtime), segments) == propose(load(model, Runtime()), segments)


def test_a_truncated_array_is_a_clear_error(model):
    path = model / "mt/decoder/options.npy"
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(UserError, match="damaged"):
        load(model, Runtime())
