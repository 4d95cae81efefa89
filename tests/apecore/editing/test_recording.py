import msgspec

from apecore.editing.recording import Record, Recording


class Upper:
    needs_source, max_words = False, 9

    def __init__(self):
        self.asked = []

    def propose(self, segments):
        self.asked += [each.mt for each in segments]
        return [each.edits_to(each.mt.upper()) for each in segments]


def test_only_new_segments_are_decoded_again(propose):
    first, second = Recording(Upper()), Upper()
    [edits] = propose(first, [["a", "b"]])
    records = msgspec.json.decode(msgspec.json.encode(first.records), type=list[Record])
    assert propose(Recording(second, records), [["c"], ["a", "b"]])[1] == edits != []
    assert second.asked == ["c"]
