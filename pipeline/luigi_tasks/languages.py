"""`TrainChainedAPE` for several languages: one graph, which writes a folder of models."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import luigi

from apecore.errors import UserError
from apecore.evaluation.score_table import table
from apecore.formats import resolve
from apecore.formats.suffixes import suffix
from apecore.languages import CODE, LANGUAGE, same_code
from apecore.progress import log
from apecore.storage.permissions import restrict
from pipeline.luigi_tasks import failures
from pipeline.luigi_tasks.train import TrainChainedAPE
from pipeline.model_directory import holds_model

CORPORA = ("train", "dev", "test", "synthetic")


class TrainLanguage(TrainChainedAPE):
    """One of them. What is wrong with it is its own failure, and stops no other."""

    is_one_of_several = True

    def close(self, *first_lines: str) -> None:
        restrict(self.output_files(), self.umask)
        log.info(
            "%s: %s is %s.", self.target_lang, self.model_path, "up to date" if first_lines else "written"
        )
        failures.languages.stop_if_ended()


class Refused(luigi.Task):
    """Stands in the graph for a language that did not pass its checks."""

    target_lang: Any = luigi.Parameter()
    cause: Any = luigi.Parameter(significant=False)
    run_id: Any = luigi.Parameter()
    priority = 1  # It is heard of before the others' hours of training.

    def complete(self) -> bool:
        return False

    def run(self) -> None:
        raise UserError(self.cause)


class TrainLanguages(luigi.Task):
    """What `TrainChainedAPE` makes of a list of languages. `options` are its own."""

    run_id: Any = luigi.Parameter()

    def plan(self, options: dict[str, Any]) -> TrainLanguages:
        languages = _languages(options["target_lang"])
        output = str(options["output"] or "models")
        if LANGUAGE not in output:
            if holds_model(Path(output)):
                raise UserError(f"The output {output} is one model. Several languages need a folder of them.")
            output = str(Path(output, LANGUAGE))
        _check_kept_apart(options)
        self._folder, self._tasks = Path(output).parent, list[Any]()
        for language in languages:
            try:
                self._tasks.append(TrainLanguage(**options | {"output": output, "target_lang": language}))
            except UserError as error:
                self._tasks.append(Refused(target_lang=language, cause=str(error), run_id=self.run_id))
        refused = [task for task in self._tasks if isinstance(task, Refused)]
        if len(refused) == len(languages) and len({task.cause for task in refused}) == 1:
            raise UserError(refused[0].cause)
        failures.languages.expect(dict(zip(languages, self._tasks, strict=True)))
        failures.no_outcome[0] = True
        return self

    def requires(self) -> Sequence[luigi.Task]:
        return self._tasks

    def complete(self) -> bool:
        return all(task.complete() for task in self._tasks)

    def close(self, *first_lines: str) -> None:
        rows = [["Edits per thousand words", "MT", "earlier model", "this model"]]
        for task in self._tasks:
            restrict(task.output_files(), task.umask)
            overview = task.overview()
            comparison = overview.replaced and overview.replaced.comparison
            efforts = overview.before, comparison and comparison.earlier, overview.after
            rows.append([task.target_lang, *(f"{each.edits:.1f}" if each else "" for each in efforts)])
        advice = [
            f"See what each changes:  {self._tasks[0].model_path / 'report.html'}, and so on",
            f"Apply them:             postedit apply {shlex.quote(str(self._folder))} --mt jobs --output out",
        ]
        print(*first_lines, "", *table(rows), "", *advice, sep="\n", flush=True)
        failures.no_outcome[0] = False

    def run(self) -> None:
        self.close()


@TrainLanguages.event_handler(luigi.Event.DEPENDENCY_PRESENT)
def _nothing_to_do(task: TrainLanguages) -> None:
    task.close("Nothing to do: everything is up to date.")


def _languages(text: str) -> list[str]:
    languages = [code.strip() for code in text.split(",")]
    for index, code in enumerate(languages):
        if not CODE.fullmatch(code):
            raise UserError(f"--target-lang takes language codes, such as de,pt_BR, not '{code}'.")
        if any(same_code(code, other) for other in languages[:index]):
            raise UserError(f"--target-lang names {code} twice.")
    return languages


def _check_kept_apart(options: dict[str, Any]) -> None:
    """Without this, every model would learn the same language."""
    for name in ("mt_command", "monolingual"):
        if options[name] and LANGUAGE not in options[name]:
            raise UserError(f"For several languages, --{name.replace('_', '-')} must hold {LANGUAGE}.")
    for name in CORPORA:
        spec = str(options[name])
        items = [item for item in spec.split(",") if LANGUAGE not in item] if LANGUAGE in spec else [spec]
        for path in (path for item in items if item.strip() for path in resolve(item)):
            if suffix(path) != ".tmx" and LANGUAGE not in options["columns"]:
                raise UserError(
                    f"--{name} gives {path} to every language. Put {LANGUAGE} in its path or in --columns, "
                    "or give a multilingual TMX."
                )
