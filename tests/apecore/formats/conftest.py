from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from apecore.formats import post_edit_file, read_corpus


@pytest.fixture
def cases():
    """Small files, each with something that was once misread."""
    return Path(__file__).with_name("cases")


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def apply(tmp_path):
    """`apply(path, change)` edits each target with `change`, and tells what was offered and written."""

    def apply(path, change=lambda text: text, **options):
        offered, changes, given = [], [], {}

        def edit(mt, src, ids, limits):
            given.update(zip(ids, limits or [None] * len(mt), strict=True))
            offered.extend(zip(src or [None] * len(mt), mt, strict=True))
            pairs = [SimpleNamespace(old=text, new=change(text)) for text in mt]
            return [SimpleNamespace(text=pair.new, edits=[pair]) for pair in pairs]

        output = tmp_path / f"edited.{path.name}"
        tally = post_edit_file(
            path, output, edit, on_change=lambda *change: changes.append(change), **options
        )
        assert tally.changed == len(changes)
        return SimpleNamespace(
            path=output,
            data=output.read_bytes(),
            offered=offered,
            limits=given,
            ids=[change[0] for change in changes],
            filled=tally.filled,
            left_alone=tally.left_alone,
        )

    return apply


@pytest.fixture
def read():
    """`read(spec)` gives the en-de triples; `read.skipped` counts the rest."""

    def read(spec, language="de", **options):
        read.skipped = Counter()
        return list(read_corpus(str(spec), "en", language, skipped=read.skipped, **options))

    return read


@pytest.fixture
def xliff(save):
    """An XLIFF 1.2 file of these units. A pair stands for a plain unit with that source and target."""

    def xliff(*units, name="job.xlf"):
        body = "\n".join(
            unit
            if isinstance(unit, str)
            else f'<trans-unit id="{number}"><source>{unit[0]}</source>'
            f"<target>{unit[1]}</target></trans-unit>"
            for number, unit in enumerate(units, 1)
        )
        return save(
            name,
            '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff"'
            ' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">\n'
            f'<file source-language="en-US" target-language="de-DE"><body>\n{body}\n</body></file></xliff>\n',
        )

    return xliff
