import pytest

from apecore.text.edits import apply_edits
from neural.networks.rows import Rows


@pytest.mark.parametrize("architecture", ["editor", "chained"])
def test_a_segment_is_edited_alike_whatever_its_neighbours(trained, toy, architecture):
    member, mt, src = trained(architecture), toy.tune.mt, toy.tune.src
    together = member.samples(mt, src, 8)
    assert [member.samples([mt[index]], [src[index]], 8)[0] for index in range(12)] == together[:12]


def test_sharing_prefixes_changes_no_sample(train, toy, tmp_path, monkeypatch):
    member = train(tmp_path, epochs=1)  # So briefly that its samples differ.
    shared = member.samples(toy.tune.mt, toy.tune.src, 8)
    assert any(len(set(map(tuple, drawn))) > 1 for drawn in shared)
    for name in ("where", "distinct"):
        monkeypatch.setattr(Rows, name, lambda grid: Rows(grid.shape))
    assert member.samples(toy.tune.mt, toy.tune.src, 8) == shared


@pytest.mark.parametrize("width", [1, 6, 40])
def test_beams_and_sampling_agree_where_the_model_is_sure(trained, toy, width):
    member, mt = trained("editor"), toy.tune.mt
    assert (
        list(map(apply_edits, mt, member.beam_edits(mt, toy.tune.src, width, 0), strict=True)) == toy.tune.pe
    )


def test_a_large_keep_bias_stops_all_replacing(trained, toy):
    proposals = trained("forced").beam_edits(toy.tune.mt, toy.tune.src, 1, 50)
    assert not any(edit.end > edit.start for edits in proposals for edit in edits)
