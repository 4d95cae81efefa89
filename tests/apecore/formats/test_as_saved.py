"""However a file is saved, it is read rightly or refused, and an edit changes nothing else in it."""

import csv
import io
import json
import random
from xml.sax.saxutils import escape

import openpyxl
import pytest

from apecore.errors import UserError
from apecore.formats.terms import read_terms

WORDS = ["Akte", "Größe", "a,b", "c;", '"d"', "<e>", "&", "Source", "yes", "5", "|", "it's"]
HEADERS = [("source", "mt"), ("Source text", "Machine translation"), ("en", "de-DE")]


def dressed(rng, header, rows):
    """The rows under their header, with a title, empty rows and another letter case, or without."""
    case = rng.choice([str, str.upper, str.title, " {} ".format])
    rows = [list(map(case, header)), *map(list, rows)]
    for _ in range(rng.randrange(3)):
        rows.insert(rng.randrange(len(rows) + 1), rng.choice([[], ["", ""]]))
    return rng.choice([[], [["Translation"]], [["Acme, May 2024", ""], []], [["Project:", "Acme"]]]) + rows


def delimited(rng, header, rows):
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t"), quoting=quoting, lineterminator="\n")
    writer.writerows(dressed(rng, header, rows))
    return text.getvalue()


def each(template, quote, start="", end=""):
    def write(_rng, header, rows):
        units = (template.format(n, *map(quote, row), *header) for n, row in enumerate(rows))
        return start + "".join(units) + end

    return write


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


WRITERS = {
    ".txt": each("{2}\n", str),
    ".csv": delimited,
    ".tsv": delimited,
    ".jsonl": each('{{"{3}": {1}, "{4}": {2}}}\n\n', quoted),
    ".po": each('#, fuzzy\nmsgctxt "{0}"\nmsgid {1}\nmsgstr {2}\n\n', quoted),
    ".xlf": each(
        '<trans-unit id="{0}"><source>{1}</source>\n<target>{2}</target></trans-unit>\n',
        escape,
        '<xliff version="1.2"><file>\n',
        "</file></xliff>\n",
    ),
    ".tmx": each(
        '<tu><tuv xml:lang="EN"><seg>{1}</seg></tuv>\n<tuv xml:lang="de-de"><seg>{2}</seg></tuv></tu>\n',
        escape,
        "<tmx><body>\n",
        "</body></tmx>\n",
    ),
}


def saved(rng, path, header, rows):
    """Write the file. Return `--encoding`, and whether the file is in a form that must be read."""
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in dressed(rng, header, rows):
            book.active.append(row)
        book.save(path)
        return None, True
    line_end = rng.choice(["\n", "\n", "\r\n", "\r\n", "\r"])
    text = (
        WRITERS[path.suffix](rng, header, rows).removesuffix(rng.choice(["", "\n"])).replace("\n", line_end)
    )
    encoding = rng.choice(["utf-8", "utf-8", "utf-16-le", "utf-16-be", "cp1252"])
    bom, named = rng.random() < 0.5 and encoding != "cp1252", rng.random() < 0.5
    path.write_bytes(("\ufeff" * bom + text).encode(encoding))
    is_known = bom or encoding == "utf-8" or (named and path.suffix not in (".xlf", ".tmx", ".po"))
    return ("cp1252" if bom else encoding) if named else None, is_known and line_end != "\r"


def sentences(rng):
    return [
        tuple(" ".join(["Die", *rng.sample(WORDS, 3)]) for _ in range(2)) for _ in range(rng.randint(3, 5))
    ]


@pytest.mark.parametrize("suffix", [*WRITERS, ".xlsx"])
def test_no_job_is_silently_misread(tmp_path, apply, suffix):
    path = tmp_path / f"job{suffix}"
    for seed in range(10 if suffix == ".xlsx" else 60):
        rng = random.Random(seed)
        rows = sentences(rng)
        encoding, must_read = saved(rng, path, rng.choice(HEADERS), rows)
        options = {"source_lang": "en", "target_lang": "de", "encoding": encoding}
        try:
            result = apply(path, lambda text: text.replace("Die", "Öde"), **options)
        except UserError:
            assert not must_read, seed
            continue
        assert result.offered == [(None if suffix == ".txt" else src, mt) for src, mt in rows], seed
        assert len(result.ids) == len(rows), seed
        undone = apply(result.path, lambda text: text.replace("Öde", "Die"), **options)
        assert undone.offered == [(src, mt.replace("Die", "Öde")) for src, mt in result.offered], seed
        assert suffix == ".xlsx" or undone.data == path.read_bytes(), seed


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv", ".xlsx"])
def test_no_term_list_is_silently_misread(tmp_path, suffix):
    path = tmp_path / f"terms{suffix}"
    for seed in range(10 if suffix == ".xlsx" else 60):
        rng = random.Random(seed)
        rows = sentences(rng)
        header = rng.choice([("en", "de"), ("English", "German"), ("Source term", "Target term")])
        encoding, must_read = saved(rng, path, header, rows)
        try:
            terms = read_terms(path, "en", "de", encoding)
        except UserError as error:
            assert not must_read or (suffix == ".txt" and "several cells" in str(error)), seed
        else:
            assert terms == tuple(term for _, term in rows), seed
