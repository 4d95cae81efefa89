"""The glossary that is saved with a model. It shapes nothing that is trained, gated or scored."""

from pathlib import Path
from typing import Any

import msgspec

from apecore.formats.glossary import GLOSSARY, read_glossary
from tasks.cache.inputs import Given
from tasks.cache.stage import Stage


class ReadGlossary(Stage):
    name = "glossary"

    def inputs(self) -> dict[str, Any]:
        job, path = self.job, Path(self.job.glossary or "")
        return {
            "file": Given(path, [path.suffixes, path]),
            "source_lang": job.source_lang,
            "target_lang": job.target_lang,
            "encoding": job.encoding,
        }

    @staticmethod
    def build(out: Path, file: Path, **options: Any) -> None:
        (out / GLOSSARY).write_bytes(msgspec.json.encode(read_glossary(file, **options)))
