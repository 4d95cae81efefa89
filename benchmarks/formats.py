"""Reading and writing files, with a trivial edit in place of a model, beside translate-toolkit.

TOOLKIT_PYTHON names a Python that has translate-toolkit; TMX_MEGABYTES (200) is the size of the memory.
"""

import csv
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import escape

from apecore.storage.lines import read_aligned
from benchmarks.timing import DATA, measure

# Each reads every source and target, and changes the targets that hold " der ", about one in four.
OURS = """
import sys, msgspec
from pathlib import Path
from apecore.formats import post_edit_file
Result = msgspec.defstruct("Result", ["text"])
edit = lambda mt, *_: [Result(text.replace(" der ", " des ")) for text in mt]
mt, output, *src = map(Path, sys.argv[1:])
options = {"source_lang": "en", "target_lang": "de", "all": True}
print(post_edit_file(mt, output, edit, src=next(iter(src), None), **options).changed)
"""
TOOLKIT = """
import sys
from translate.storage import factory
store = factory.getobject(sys.argv[1])
changed = 0
for unit in store.units:
    source, target = unit.source, str(unit.target or "")
    if " der " in target:
        unit.target = target.replace(" der ", " des ")
        changed += 1
store.savefile(sys.argv[2])
print(changed)
"""
TMX = (
    '<tmx version="1.4"><header srclang="en" segtype="sentence"/><body>\n',
    '<tu tuid="{id}" creationdate="20240101T000000Z">\n <prop type="x-project">manual</prop>\n'
    ' <tuv xml:lang="en"><seg>{src}</seg></tuv>\n <tuv xml:lang="de"><seg>{mt}</seg></tuv>\n</tu>\n',
    "</body></tmx>\n",
    '<ph x="1">&lt;br/&gt;</ph>',
)
XLIFF = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
    '<file original="manual" source-language="en" target-language="de" datatype="html"><body>\n',
    '<trans-unit id="{id}">\n <source>{src}</source>\n'
    ' <target state="needs-review-translation">{mt}</target>\n</trans-unit>\n',
    "</body></file></xliff>\n",
    '<x id="1"/>',
)


def pairs() -> Iterator[tuple[str, ...]]:
    return cycle(read_aligned([DATA / "wmt-en-de-it" / f"train.{side}" for side in ("src", "mt")]))


def write_xml(path: Path, template: tuple[str, ...], megabytes: int) -> int:
    """Every fifth unit has an inline element."""
    head, unit, tail, tag = template
    count = 0
    with path.open("wb") as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{head}'.encode())
        for count, pair in enumerate(pairs(), 1):
            src, mt = (escape(text) + (tag if count % 5 == 0 else "") for text in pair)
            file.write(unit.format(id=count, src=src, mt=mt).encode())
            if file.tell() > megabytes * 10**6:
                break
        file.write(tail.encode())
    return count


def write_rows(path: Path, count: int) -> int:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = islice(pairs(), count)
        if path.suffix == ".csv":
            csv.writer(file).writerows([("location", "source", "target"), *(("", *row) for row in rows)])
        elif path.suffix == ".po":
            file.write('msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n')
            for number, row in enumerate(rows):
                src, mt = (json.dumps(text, ensure_ascii=False) for text in row)
                file.write(f'\n#: file.c:{number}\nmsgctxt "{number}"\nmsgid {src}\nmsgstr {mt}\n')
        else:
            file.writelines(row[path.suffix == ".mt"] + "\n" for row in rows)
    return count


def main() -> None:
    toolkit = os.environ.get("TOOLKIT_PYTHON")
    print("| File | MB | Segments | Tool | Changed | CPU s | µs a segment | Peak MB |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_rows(folder / "lines.src", 1_000_000)
        counts = {
            "memory.tmx": write_xml(folder / "memory.tmx", TMX, int(os.environ.get("TMX_MEGABYTES", 200))),
            "job.xlf": write_xml(folder / "job.xlf", XLIFF, 20),
            "messages.po": write_rows(folder / "messages.po", 50_000),
            "table.csv": write_rows(folder / "table.csv", 100_000),
            "lines.mt": write_rows(folder / "lines.mt", 1_000_000),
        }
        for file, count in counts.items():
            paths = [folder / file, folder / f"edited.{file}"]
            commands = {"ours": [sys.executable, "-c", OURS, *paths]}
            if file == "lines.mt":
                commands["ours"].append(folder / "lines.src")
            elif toolkit:
                commands["translate-toolkit"] = [toolkit, "-c", TOOLKIT, *paths]
            for tool, command in commands.items():
                cost = measure(command)
                size, seconds = paths[0].stat().st_size / 1e6, cost.cpu_seconds
                print(
                    f"| {file} | {size:.0f} | {count:,} | {tool} | {int(cost.output):,} "
                    f"| {seconds:.2f} | {seconds / count * 1e6:.1f} | {cost.peak_megabytes:.0f} |"
                )


if __name__ == "__main__":
    main()
