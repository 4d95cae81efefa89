import pytest

from apecore.errors import UserError

RECORDS = (
    '\ufeff{"id": 7, "meta": {"mt": "der"}, "src": "\\"mt\\": \\"der\\"", "mt" : "der", "pe": "die"}\r\n'
    "\n"
    '{"pe":"f\\u00fcr","mt":"der\\n\\u00fc","src":"for","score":1.50}\n'
    '{"src": "five", "mt": 5, "pe": null}'
)


def test_keys_are_columns(save, read):
    assert read(save("a.jsonl", RECORDS)) == [('"mt": "der"', "der", "die"), ("for", "der\nü", "für")]
    assert read.skipped == {"untranslated": 1}


def test_only_the_value_changes(save, apply):
    result = apply(save("a.jsonl", RECORDS), lambda text: text.replace("der", '"ö"'))
    expected = RECORDS.replace(': "der", "pe', ': "\\"ö\\"", "pe').replace("der\\n", '\\"\\u00f6\\"\\n')
    assert (result.data.decode(), result.ids, result.left_alone) == (expected, ["7", 3], {"not text": 1})


@pytest.mark.parametrize("line", ['{"mt": "a"', "[1]", '{"mt": ["a"], "pe": "b"}'])
def test_a_bad_record_is_named(save, read, line):
    with pytest.raises(UserError, match="line 5"):
        read(save("a.jsonl", f"{RECORDS}\n{line}"))


def test_nan_is_no_value(cases, save, apply, read):
    assert (
        b'Treiber \\u00f6ffnen.", "score": NaN}'
        in apply(cases / "nan.jsonl", lambda text: text.replace("Fahrer", "Treiber")).data
    )
    path = save("a.jsonl", '{"mt": "NaN", "pe": NaN}\n{"mt": "a", "pe": "\\"NaN", "score": -Infinity}')
    assert read(path) == [(None, "a", '"NaN')]
