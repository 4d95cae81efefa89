import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from apecore.storage.lines import read_lines
from apecore.text.placeholders import find_placeholders
from apecore.text.tokens import Tokenizer, locate, surface

ENGLISH = Tokenizer("en-US", tokenized=False)
WHOLE = [
    *["%s", "%1$s", "%-5.2f", "%lld", "%.*s", "%(name)s", "%%", "%@", "%1", "%L1", "%PRODUCTNAME", "%user%"],
    *["{}", "{0}", "{name}", "{0:N2}", "{n, number}", "${HOME}", "$(ARG1)", "$name$", "$1", "%{count}"],
    *["{{ user.name }}", "{% if x %}", "<%= x %>", "&amp;", "&#160;", "\\n", "(&F)"],
    *["<b>", "</g1>", "<x2/>", "<0>", '<a href="x y" title="a > b">', "<a\nhref='x'>", "<!-- a note -->"],
    *["https://example.org/a_(b)?c=1&d=%20#e", "www.example.org", "first.last+tag@mail.example.org"],
    *["/usr/bin/env", "~/.config/app", "../a/b", "C:\\Users\\me\\a.txt", "\\\\server\\share", "src/main.py"],
    *["C:\\Program Files (x86)\\App", "co&pia", "E_xit", "__init__", "max_wal_size", "1,000.5"],
]
PIECES = [
    *WHOLE,
    *" \t\n\u00a0\u2028.,'\"-<>{}%\x00\x01",
    "DOTMULTI",
    "_",
    "&",
    "...",
    "word",
    "Mr.",
    "開く",
    "文件",
]


@pytest.mark.parametrize("placeholder", WHOLE)
def test_a_placeholder_is_one_word(placeholder):
    words = ENGLISH.words(f'See "{placeholder}", or {placeholder}.')
    assert list(map(surface, words)) == ["See", '"', placeholder, '"', ",", "or", placeholder, "."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<g1>Click</g1>here<x2/>.", "<g1> Click </g1> here <x2/> ."),
        ('a | [b] "c" & d', 'a | [ b ] " c " & d'),
        ("&File _Open ~Save", "File Open Save"),
        ("DOTMULTI... DOTDOTMULTI.", "DOTMULTI ... DOTDOTMULTI ."),
        ("a\x01b, c", "a \x01 b , c"),
        ("cafe\u0301, soft\u00adware.", "cafe\u0301 , soft\u00adware ."),
        ("“Hi”\u00a0: 5 < 6 > 4 and/or 50%", "“ Hi ” : 5 < 6 > 4 and / or 50 %"),
        ("Mr. Li isn't approx. done. See No. 5.", "Mr. Li isn 't approx. done . See No. 5 ."),
        ("เปิดไฟล์, 파일을 엽니다.", "เปิดไฟล์ , 파일을 엽니다 ."),
    ],
)
def test_traps_of_sacremoses(text, expected):
    assert ENGLISH.words(text) == expected.split(" ")


def test_the_branches_of_an_icu_message_are_words():
    words = ENGLISH.words("{n, plural, one {file} other {# files of {owner}}}")
    expected = ["{n, plural, one {", "file", "} other {", "#", "files", "of", "{owner}", "}", "}"]
    assert list(map(surface, words)) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ja_JP", "ファイル(_F)を%sで開く。", "ファイル (_F) を %s で 開く 。"),
        (
            "zh-Hans",
            "无法打开文件“%s”，见https://example.org。",
            "无法 打开 文件 “ %s ” ， 见 https://example.org 。",
        ),
    ],
)
def test_japanese_and_chinese_are_segmented(language, text, expected):
    assert Tokenizer(language, tokenized=False).words(text) == expected.split()


def test_japanese_longer_than_the_segmenter_takes():
    text = "ファイルを開く" * 3000
    assert "".join(Tokenizer("ja", tokenized=False).words(text)) == text


def test_tokenised_text_is_split_at_white_space_alone():
    assert Tokenizer("de", tokenized=True).words(" a,b  <c d>\u2028e. ") == ["a,b", "<c", "d>", "e."]


@pytest.mark.parametrize("language", ["en", "fr", "ja", "zh"])
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_words_cover_all_but_white_space_and_marks(language, text):
    tokenizer = Tokenizer(language, tokenized=False)
    spans = locate(words := tokenizer.words(text), text)
    assert " ".join(words).split() == words
    assert [surface(text[start:end]) for start, end in spans] == list(map(surface, words))
    edges = [0, *chain.from_iterable(spans), len(text)]
    assert all(text[start:end].strip() in "&_~" for start, end in zip(edges[::2], edges[1::2], strict=True))


def test_boundaries_are_those_of_sacremoses(shared):
    moses = MosesTokenizer("en")
    lines = read_lines(shared / "data/apertium-en-es/test.src")
    plain = [line for line in lines if all(kind == "number" for kind, _ in find_placeholders(line))]
    assert len(plain) > 500
    assert [ENGLISH.words(line) for line in plain] == [moses.tokenize(line, escape=False) for line in plain]


def test_plain_words_need_no_sacremoses():
    code = "import sys, apecore.editing.editor, apecore.text.tokens as t\n"
    code += "t.Tokenizer('de', False).words('ein %s'); print(*sys.modules)"
    assert "sacremoses" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_japanese_can_be_segmented_in_several_threads():
    texts = [f"{chr(0x4E00 + number)}のファイルを開くことができません" * 20 for number in range(400)]
    with ThreadPoolExecutor(4) as pool:
        assert list(map("".join, pool.map(Tokenizer("ja", False).words, texts))) == texts
