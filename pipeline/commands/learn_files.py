"""`postedit learn` on several files, or with a folder of models."""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from apecore.errors import UserError, explain
from apecore.formats.listing import absolute, list_files, names_several
from apecore.formats.specs import PAIR, Dataset, datasets, items_of, spec_of
from apecore.memory.store import PostEdit
from pipeline.commands.post_edits import read_with_mt
from pipeline.file_table import file_table, raise_failures
from pipeline.model_directory import holds_model
from pipeline.model_folder import ModelFolder, Pair, command_for
from pipeline.routing import Router

# Teaches a model the post-edits that came from some files, and says how that went.
Teach = Callable[[Path, list[list[PostEdit]], list[Path]], object]


def are_several(args: Namespace) -> bool:
    if (models := models_of(args)) and not models.is_one_model:
        return True
    return len(items_of(args.train)) > 1 or names_several([args.train])


def learn_files(args: Namespace, teach: Teach) -> None:
    """A file is read whole before any of it is learnt, and each model is taught once."""
    failures: dict[str, str] = {}
    found = _datasets(args, failures)
    paths = [dataset.pe for dataset in found]
    models, router = models_of(args), None
    if models and not models.is_one_model and args.target_lang:
        models = ModelFolder(models.find(args.target_lang, args.source_lang))
    if models and paths:
        folders = [Path(item) for item in items_of(args.train) if Path(item).is_dir()]
        root = Path(
            os.path.commonpath([absolute(each) for each in (*folders, *(path.parent for path in paths))])
        )
        router = Router(models, root, paths, args.encoding)
    rows: dict[str, tuple[list[str], str]] = {}
    lessons: dict[Path, dict[Dataset, list[PostEdit]]] = {}
    for dataset in found:
        try:
            model = router.model_for(dataset.pe) if router else args.model
            pair = models.pairs[model] if models else Pair(args.source_lang, args.target_lang)
            post_edits = _read(args, dataset, pair)
        except (UserError, OSError) as error:
            failures[str(dataset.pe)] = explain(error) or str(error)
        else:
            if post_edits:  # One job of many may not be reviewed yet.
                lessons.setdefault(model, {})[dataset] = post_edits
            rows[str(dataset.pe)] = [pair.target, f"{len(post_edits):,}"], ""
    outcomes = []
    for model, lesson in lessons.items():
        files = [path for dataset in lesson for path in dataset if path]
        try:
            outcomes.append(f"{model}: {teach(model, list(lesson.values()), files)}")
        except (UserError, OSError) as error:
            failures |= {str(dataset.pe): explain(error) or str(error) for dataset in lesson}
    rows |= dict.fromkeys(failures, (list[str](), "failed"))
    print(*file_table(["Language", "Post-edits"], rows), *outcomes, sep="\n", flush=True)
    raise_failures(failures, len(rows))
    if not lessons:
        raise UserError(f"{args.train} has no post-edits.")


def models_of(args: Namespace) -> ModelFolder | None:
    """None if the model is yet to be made."""
    exists = any(map(holds_model, [args.model, *args.model.glob("[!.]*")]))
    return ModelFolder(args.model) if exists else None


def _datasets(args: Namespace, failures: dict[str, str]) -> list[Dataset]:
    found: list[Dataset] = []
    for item in items_of(args.train):
        specs = [item]
        # A glob that matches no file may match prefixes.
        if (
            PAIR not in item
            and names_several([item])
            and (listing := list_files([item], ("pe",), [args.model])).files
        ):
            listing.log_skipped()
            failures |= listing.failures
            specs = list(map(str, listing.files.values()))
        for spec in specs:
            try:
                found += datasets(spec)
            except UserError as error:
                failures[spec] = str(error)
    return list(dict.fromkeys(found))


def _read(args: Namespace, dataset: Dataset, pair: Pair) -> list[PostEdit]:
    command = args.mt_command and command_for(args.mt_command, pair.target)
    own = Namespace(**vars(args) | {"train": spec_of(dataset), "mt_command": command})
    return [each for job in read_with_mt(own, *pair, may_be_empty=True) for each in job]
