import pytest

from apecore.data.filters import Overlap, TripleFilter
from apecore.data.held_out import cut_dev
from apecore.data.settings import FilterSettings
from apecore.storage.corpus import Triple

GOOD = Triple("Save the file now.", "Retten Sie die Akte jetzt.", "Speichern Sie die Datei jetzt.")
HELD_OUT = Triple("Close it.", "Beenden Sie es.", "Schließen Sie es.")


@pytest.mark.parametrize(
    ("triple", "reason"),
    [
        (GOOD, None),
        (GOOD._replace(src=None), None),
        (Triple("Quit", "Aufhören", "Ende"), None),
        (Triple("Open the file.", "ファイルを開けてください。", "ファイルを開きます。"), None),
        (GOOD._replace(mt=" "), "empty"),
        (GOOD._replace(src=""), "empty"),
        (Triple("a " * 200, "b " * 200, "b " * 200), "too long"),
        (Triple(None, "開" * 2000, "開" * 2000), "too long"),
        (GOOD._replace(pe=GOOD.pe * 6), "length ratio"),
        (GOOD._replace(pe="Am Montag besucht meine Tante den Markt."), "unrelated"),
        (GOOD._replace(mt="Beenden  Sie es. "), "overlap with dev or test"),
        (GOOD._replace(pe=HELD_OUT.pe), "overlap with dev or test"),
    ],
)
def test_reasons(triple, reason):
    assert TripleFilter(FilterSettings(), Overlap([HELD_OUT])).reason_to_drop(triple) == reason


@pytest.mark.parametrize(("settings", "second"), [(FilterSettings(), "duplicate"), (None, None)])
def test_only_the_repeat_is_a_duplicate(settings, second):
    filters = TripleFilter(settings, Overlap([]))
    assert [filters.reason_to_drop(GOOD), filters.reason_to_drop(GOOD)] == [None, second]


@pytest.mark.parametrize(("size", "expected"), [(50, 10), (12_000, 1000)])
def test_the_dev_cut_ignores_order_repeats_and_test_segments(size, expected):
    train = [Triple(None, f"mt {number}", f"pe {number}") for number in range(size)]
    dev = cut_dev(train, Overlap([]))
    assert len(set(dev)) == expected
    assert cut_dev(train[::-1] * 2, Overlap([])) == dev
    assert not set(cut_dev(train, Overlap(dev))) & set(dev)
