"""Teaching a model directory, with no retraining: for `postedit learn` and `PostEditor` alike."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import compress, takewhile
from pathlib import Path

from apecore.editing.corrector import Segment, make_segments
from apecore.editing.editor import Editor
from apecore.editing.judge.lexicon import LEXICON
from apecore.editing.kinds import BEST, MODES
from apecore.editing.loading import Step, TextSettings, load_editor
from apecore.errors import UserError
from apecore.languages import CODE, same_language
from apecore.memory.database import Store
from apecore.memory.memory import Learnt, Memory
from apecore.memory.store import PostEdit
from apecore.settings import Runtime
from apecore.storage.files import check_output, file_digest, write_json
from apecore.text.spacing import Spacing
from pipeline import model_directory
from pipeline.kinds import MEMORY, find_kind
from pipeline.model_directory import MODEL, STORE, Contents, Mode, Model, load_model, open_model
from pipeline.runtime import make_runtime

UNTAUGHT = "It has only a memory, which is empty."


class Teacher:
    def __init__(self, directory: Path, model: Model) -> None:
        self._directory, self.text = directory.absolute(), model.text
        weights = self._directory / model.weights
        seeded = any(name.startswith(f"{MEMORY.name}/") for name in model.checksums)
        self.memory = Memory(
            weights / MEMORY.name if seeded else None, Store(self._directory / STORE, _weights_of(directory))
        )

    def learn(self, post_edits: Sequence[PostEdit]) -> Learnt:
        return self.memory.learn(post_edits, self._drafts)

    def _drafts(self, post_edits: Sequence[PostEdit]) -> list[Segment]:
        """What the other stages make of the MT: the rules learn what that still gets wrong."""
        editor = self._editor
        segments = make_segments(
            editor.tokenizers, [each.mt for each in post_edits], [each.src for each in post_edits]
        )
        able = [bool(each.src) or not editor.corrector.needs_source for each in segments]
        drafts = iter(editor.drafts(list(compress(segments, able))))
        return [next(drafts) if fit else each for each, fit in zip(segments, able, strict=True)]

    @cached_property
    def _editor(self) -> Editor:
        return load_model(self._directory, self._load_quick_stages)

    def _load_quick_stages(self, model: Model) -> Editor:
        weights = self._directory / model.weights
        steps = [
            Step(find_kind(each.stage), each.mode, weights / each.stage, weights / each.calibration)
            for each in model.modes[BEST].steps
        ]
        quick, runtime = (
            list(takewhile(lambda step: not step.kind.is_slow, steps)),
            make_runtime("cpu", None, None),
        )
        return load_editor(quick, model.text, weights / "spacing.json", runtime, lexicon=weights / LEXICON)


def open_teacher(directory: Path) -> Teacher:
    return load_model(directory, lambda model: Teacher(directory, model))


def _weights_of(directory: Path) -> Callable[[], list[Path]]:
    """They are looked up at each write, since a retraining replaces them."""
    directory = directory.absolute()
    return lambda: [
        path for folder in directory.glob(model_directory.WEIGHTS) for path in (folder, *folder.rglob("*"))
    ]


def memory_version(directory: Path) -> int:
    """It changes with whatever is learnt or forgotten."""
    with Store(directory / STORE).reading() as store:
        return store.state().version


def new_text(source_lang: str | None, target_lang: str, tokenized: bool) -> TextSettings:
    for flag, code in {"--source-lang": source_lang, "--target-lang": target_lang}.items():
        if code is not None and not CODE.fullmatch(code):
            raise UserError(f"{flag} takes a language code, such as de or pt_BR, not '{code}'.")
    return TextSettings(source_lang, target_lang, tokenized, True, ())


def editor_of(memory: Memory, text: TextSettings) -> Editor:
    """That of a model that has nothing else."""
    with _usual_spacing(text) as spacing:
        return load_editor([], text, spacing, Runtime(), memory=memory)


@contextmanager
def _usual_spacing(text: TextSettings) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        write_json(Path(folder, "spacing.json"), Spacing(text.tokenized))
        yield Path(folder, "spacing.json")


def create_model(directory: Path, source_lang: str | None, target_lang: str, tokenized: bool = False) -> None:
    """Make a model that knows nothing yet, unless there is one."""
    text = new_text(source_lang, target_lang, tokenized)
    if not ((directory / MODEL).exists() or model_directory.holds_model(directory)):
        check_output(directory, [], folder=True)
        model_directory.check_replaceable(directory)
        with _usual_spacing(text) as spacing:
            model = Model(
                text=text,
                modes={mode: Mode([], UNTAUGHT) for mode in MODES},
                trained_with={},
                checksums={spacing.name: file_digest(spacing)},
            )
            model_directory.publish(Contents(model, {spacing.name: spacing}, {}), directory)
    check_languages(directory, open_model(directory).text, source_lang, target_lang)


def check_languages(
    directory: Path, text: TextSettings, source_lang: str | None, target_lang: str | None
) -> None:
    for side, given, own in (
        ("source", source_lang, text.source_lang),
        ("target", target_lang, text.target_lang),
    ):
        if given and own and not same_language(given, own):
            raise UserError(f"The {side} language of {directory} is {own}, not {given}.")
