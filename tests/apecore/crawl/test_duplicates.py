from random import Random

from apecore.crawl import duplicates
from apecore.crawl.cleaning import clean_shard


def fresh(tmp_path, shards, held_out):
    folders = [tmp_path / str(number) for number in range(len(shards))]
    for folder, lines in zip(folders, shards, strict=True):
        folder.mkdir()
        (folder / "raw").write_text("\n".join(lines), encoding="utf-8")
        clean_shard(folder / "raw", "raw", "de", folder)
    counts = duplicates.mark_fresh(folders, duplicates.sentence_keys(held_out, "de"), tmp_path)
    return [line for lines in duplicates.fresh_lines(folders, tmp_path) for line in lines], counts


def test_the_first_of_each_line_is_kept_across_shards_and_buckets(tmp_path, monkeypatch):
    monkeypatch.setattr(duplicates, "BATCH", 64)
    rng = Random(1)
    shards = [
        [f"Öffnen Sie die Datei Nummer {rng.randrange(400)} im Editor." for _ in range(size)]
        for size in (301, 0, 5, 334)
    ]
    distinct = list(dict.fromkeys(line for lines in shards for line in lines))
    assert fresh(tmp_path, shards, []) == (distinct, {"duplicate": 640 - len(distinct), "in dev or test": 0})
    assert not list(tmp_path.glob("bucket*"))


def test_held_out_sentences_are_known_through_tokenising_escaping_and_splitting(tmp_path):
    lines = [
        "Öffnen Sie die „Datei“ im Editor.",
        "Speichern Sie danach das Dokument.",
        "Drucken Sie zuletzt alle Seiten aus.",
    ]
    held_out = ["öffnen Sie die &quot; Datei &quot; im Editor .", "Gut . Speichern Sie danach das Dokument ."]
    assert fresh(tmp_path, [lines], held_out) == (lines[2:], {"duplicate": 0, "in dev or test": 2})
