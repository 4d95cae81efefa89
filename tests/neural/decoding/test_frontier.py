from apecore.text.operations import DEL, EOS, INS, KEEP
from neural.decoding.frontier import carry_out
from neural.networks.vocabulary import END, UNKNOWN


def test_an_early_end_keeps_the_rest():
    words = carry_out(
        ["The", "cats", "is", "grey"], [KEEP, DEL, INS + 2, EOS, DEL], [UNKNOWN, END, "cat"], {}
    )
    assert " ".join(words) == "The cat is grey"
