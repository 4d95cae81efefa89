"""Reading and writing files, with a trivial edit in place of a model, beside translate-toolkit.

Both get the same files. TOOLKIT_PYTHON names a Python that has translate-toolkit.
"""

import csv
import json
import os
import sys
import tempfile
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import escape

from benchmarks.corpora import Corpus, corpus_parser, parse
from benchmarks.timing import header, measure, row

# Each reads every source and target, and changes the targets whose length is a multiple of four.
OURS = """
import sys, msgspec
from pathlib import Path
from apecore.formats import post_edit_file
Result = msgspec.defstruct("Result", ["text"])
edit = lambda mt, *_: [Result(text if len(text) % 4 else "X" + text) for text in mt]
mt, output, source, target = sys.argv[1:]
print(post_edit_file(Path(mt), Path(output), edit, source_lang=source, target_lang=target, all=True).changed)
"""
TOOLKIT = """
import sys
from translate.storage import factory
store = factory.getobject(sys.argv[1])
changed = 0
for unit in store.units:
    source, target = unit.source, str(unit.target or "")
    if not len(target) % 4:
        unit.target = "X" + target
        changed += 1
store.savefile(sys.argv[2])
print(changed)
"""
TMX = (
    '<tmx version="1.4"><header srclang="{source}" segtype="sentence"/><body>\n',
    '<tu tuid="{id}" creationdate="20240101T000000Z">\n <prop type="x-project">manual</prop>\n'
    ' <tuv xml:lang="{source}"><seg>{src}</seg></tuv>\n'
    ' <tuv xml:lang="{target}"><seg>{mt}</seg></tuv>\n</tu>\n',
    "</body></tmx>\n",
)
XLIFF = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
    '<file original="manual" source-language="{source}" target-language="{target}"><body>\n',
    '<trans-unit id="{id}">\n <source>{src}</source>\n'
    ' <target state="needs-review-translation">{mt}</target>\n</trans-unit>\n',
    "</body></file></xliff>\n",
)

Pair = tuple[str, str]


def write_xml(path: Path, template: tuple[str, ...], pairs: Iterable[Pair], corpus: Corpus) -> None:
    (head, unit, tail), languages = template, {"source": corpus.source_lang, "target": corpus.target_lang}
    with path.open("w", encoding="utf-8") as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{head.format(**languages)}')
        for number, (src, mt) in enumerate(pairs, 1):
            file.write(unit.format(id=number, src=escape(src), mt=escape(mt), **languages))
        file.write(tail)


def write(path: Path, pairs: Iterable[Pair], corpus: Corpus) -> None:
    if template := {".tmx": TMX, ".xlf": XLIFF}.get(path.suffix):
        return write_xml(path, template, pairs, corpus)
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("location", "source", "target"), *(("", *pair) for pair in pairs)])
            return
        file.write('msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n')
        for number, pair in enumerate(pairs):
            src, mt = (json.dumps(text, ensure_ascii=False) for text in pair)
            file.write(f'\n#: file.c:{number}\nmsgctxt "{number}"\nmsgid {src}\nmsgstr {mt}\n')


def main() -> None:
    parser = corpus_parser(__doc__, "it")
    parser.add_argument(
        "--size", type=int, default=50_000, help="segments a file; the TMX has ten times that"
    )
    args, scripts = parse(parser), {"chained-ape": (sys.executable, OURS)}
    if toolkit := os.environ.get("TOOLKIT_PYTHON"):
        scripts["translate-toolkit"] = toolkit, TOOLKIT
    corpus, (src, mt, _) = args.corpus, args.corpus.sides("train")
    header("File", "MB", "Segments", "Tool", "Changed", "CPU seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".tmx", ".xlf", ".po", ".csv"):
            path, count = Path(folder, f"job{suffix}"), args.size * (10 if suffix == ".tmx" else 1)
            write(path, islice(cycle(zip(src, mt, strict=True)), count), corpus)
            arguments = [path, path.with_stem("edited"), corpus.source_lang, corpus.target_lang]
            for tool, (python, script) in scripts.items():
                cost, size = measure([python, "-c", script, *arguments]), path.stat().st_size / 1e6
                figures = f"{int(cost.output):,}", f"{cost.cpu_seconds:.2f}", f"{cost.peak_megabytes:.0f}"
                row(path.name, f"{size:.0f}", f"{count:,}", tool, *figures)


if __name__ == "__main__":
    main()
