import gzip
import lzma

import pytest

from apecore.crawl.cleaning import clean_shard, read_cleaned
from apecore.errors import UserError

ONE, TWO = "Öffnen Sie die Datei im Editor.", "Speichern Sie danach das Dokument."


def record(page, kind="conversion", label=None):
    label = f"WARC-Identified-Content-Language: {label}\r\n" if label else ""
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\n{label}Content-Length: {len(page)}\r\n\r\n"
    return head.encode() + page + b"\r\n\r\n"


@pytest.fixture
def clean(tmp_path):
    def run(content, name="shard", language="de"):
        (tmp_path / name).write_bytes(content)
        counts = clean_shard(tmp_path / name, name, language, tmp_path)
        return [line for lines in read_cleaned(tmp_path) for line in lines], counts

    return run


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_plain_text_is_one_segment_a_line_as_people_save_it(clean, pack):
    lines, counts = clean(pack(f"\ufeff{ONE} {TWO}\r\n\r\n{TWO}  ".encode()))
    assert lines == [f"{ONE} {TWO}", f"{TWO}  "]
    assert counts == {"lines read": 3, "undecodable": 0, "too long": 0, "not well-formed": 1}


@pytest.mark.parametrize("wrap", [bytes, record])
def test_undecodable_and_megabyte_lines_are_counted_and_skipped(clean, wrap):
    dirt = [ONE.encode("latin-1"), f"{ONE} ".encode() * 100_000]
    lines, counts = clean(wrap(b"\n".join([ONE.encode(), *dirt, TWO.encode()])))
    assert lines == [ONE, TWO]
    assert (counts["lines read"], counts["undecodable"], counts["too long"]) == (4, 1, 1)


def test_characters_survive_the_edges_of_blocks(clean):
    lines = [f"Größenänderung für Übergänge Nummer {number}." for number in range(20_000)]
    assert clean("\n".join(lines).encode())[0] == lines


def test_only_the_pages_of_a_wet_file_are_read_and_split(clean):
    records = [
        record(ONE.encode(), "warcinfo"),
        record(f"WARC/1.0\n{ONE} {TWO}".encode()),
        record(ONE.encode()),
    ]
    assert clean(b"".join(map(gzip.compress, records)))[0] == [ONE, TWO, ONE]


def test_a_page_is_skipped_if_its_label_lacks_the_language(clean):
    pages = {"nld": f"{ONE}\n{ONE}", "eng,deu": TWO, "ltz,fra": ONE, None: ONE}
    lines, counts = clean(b"".join(record(page.encode(), label=label) for label, page in pages.items()))
    assert lines == [TWO, ONE]
    assert (counts["lines read"], counts["on a page in another language"]) == (5, 3)


@pytest.mark.parametrize(("language", "label"), [("nb", "nor"), ("zh", "zho"), ("tl", "tgl"), ("he", "heb")])
def test_a_label_is_in_three_letter_codes(clean, language, label):
    assert clean(record(ONE.encode(), label=label), language=language)[0] == [ONE]


def test_a_real_wet_file_whose_language_the_crawl_cannot_label(clean, shared):
    """The page is in Aragonese, and labelled as Spanish."""
    wet = (shared / "data/wet/whirlwind.warc.wet.gz").read_bytes()
    assert clean(wet, language="pt")[0] == []
    lines, counts = clean(wet, language="an")
    assert any(line.startswith("Escopete ye un municipio") for line in lines)
    assert counts["not well-formed"] > 100


@pytest.mark.parametrize(
    "content",
    [
        b"",
        gzip.compress(ONE.encode() * 50)[:-20],
        gzip.compress(ONE.encode())[:12] + b"\xff" * 40,
        gzip.compress(record(ONE.encode())[:-10]),
        gzip.compress(record(ONE.encode()) + b"WARC/1.0\r\nWARC-Ty"),
        gzip.compress(record(b"<html>", "response")),
        b"<html>Not found</html>",
    ],
    ids=["empty", "cut", "corrupt", "cut page", "cut header", "WARC", "not gzip"],
)
def test_a_damaged_shard_is_named(clean, content):
    with pytest.raises(UserError, match=r"shard bad\.wet\.gz"):
        clean(content, "bad.wet.gz")
