from itertools import permutations

from apecore.lm.alignment import expected_links

WORDS = {"dog": "Hund", "cat": "Katze", "mouse": "Maus", "bird": "Vogel"} | {
    f"w{n}": f"W{n}" for n in range(12)
}


def test_words_find_their_translations_whatever_the_order():
    source = [list(words) for words in permutations(WORDS, 2)]
    links = expected_links(
        [*source, []], [*([WORDS[word] for word in reversed(words)] for words in source), ["x"]]
    )
    assert {(link.source, link.target) for link in links if link.chosen_by_target > link.targets / 2} == set(
        WORDS.items()
    )
