"""Translating with the user's own engine: a shell command that writes a line for each line that it reads."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

from apecore.errors import UserError
from apecore.progress import log

TIMEOUT_VARIABLE = "APE_MT_TIMEOUT"
# How long an engine may write nothing. Some load a model first, and some answer only at the end.
STARTING_SECONDS, SECONDS_PER_LINE = 60, 0.1
MAX_GROWTH = 50  # Output this many times the size of the input is no translation.
MAX_BLANK_SHARE = 0.01  # An engine may give up on an odd line. With more, it is broken or out of quota.
# Apertium moves words between lines that lack a full stop, unless a blank line parts them.
_APERTIUM = re.compile(r"\s*(?:\S*/)?apertium\s[^|;&]*")
_WORD = re.compile(r"\w")
_LINE_BREAK = re.compile("([\n\r\v\f\x1c-\x1e\x85\u2028\u2029])")  # All that an engine may take for one.
# A variable's value, a URL's password, or what follows a word such as `--api-key` or `Bearer`.
_SECRET = re.compile(
    r"""(?=(?:=|://[^\s/:]*:|(?:key|token|secret|passw\w*|auth\w*|bearer|basic|user|-u)["':\s]+)"""
    r"""(?:'([^']{4,})'|"([^"]{4,})"|([^\s"'&;@]{4,})))""",
    re.IGNORECASE,
)


class EngineError(UserError):
    """`cause`, unlike `details`, quotes no text."""

    def __init__(self, cause: str, details: str) -> None:
        super().__init__(cause, details)
        self.cause = cause

    def __str__(self) -> str:
        return "--mt-command {}{}".format(*self.args)


def translate(command: str, segments: Sequence[str], max_seconds: float | None = None) -> list[str]:
    """The lines of a segment are translated one by one. Blank ones never reach the engine.

    With `max_seconds`, someone is waiting: the whole run has that long, and may leave no line blank.
    """
    pieces = [_LINE_BREAK.split(segment) for segment in segments]
    lines = [piece for own in pieces for piece in own if piece.strip()]
    answers = iter(_translate_lines(command, lines, max_seconds) if lines else [])
    return ["".join(next(answers) if piece.strip() else piece for piece in own) for own in pieces]


def _translate_lines(command: str, lines: list[str], max_seconds: float | None) -> list[str]:
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:

        def failure(cause: str, example: str = "") -> EngineError:
            stderr.seek(max(0, _size(stderr) - 2000))
            said = _redact(stderr.read().decode(errors="replace"), command)
            said = "\n".join(said.strip().splitlines()[-5:])
            return EngineError(cause, example + (f" It said:\n{said}" if said else ""))

        line_end = "\n\n" if _APERTIUM.fullmatch(command) else "\n"
        stdin.writelines(f"{line}{line_end}".encode() for line in lines)
        stdin.seek(0)
        patience = timeout_setting() or STARTING_SECONDS + SECONDS_PER_LINE * len(lines)
        with _process_group() as group:
            engine = subprocess.Popen(
                command, shell=True, stdin=stdin, stdout=stdout, stderr=stderr, process_group=group
            )
            try:
                cause = _watch(engine, stdout, patience, MAX_GROWTH * _size(stdin) + (1 << 20), max_seconds)
            finally:
                engine.kill()
                engine.wait()
        if cause:
            raise failure(cause)
        stdout.seek(0)
        try:
            answers = [line.decode("utf-8-sig").removesuffix("\n").removesuffix("\r") for line in stdout]
        except UnicodeDecodeError as error:
            raise failure(f"wrote text that is not UTF-8 ({error.reason}).") from error
        answers = answers[:: len(line_end)]
        if len(answers) != len(lines):
            raise failure(
                f"must write one line for each line, but wrote {len(answers):,} for {len(lines):,}."
            )
        pairs = zip(lines, answers, strict=True)
        if blank := [line for line, answer in pairs if not answer.strip() and _WORD.search(line)]:
            cause = f"left blank {len(blank):,} of {len(lines):,} lines."
            example = f" One is {blank[0][:60]!r}."
            if max_seconds or len(blank) > MAX_BLANK_SHARE * len(lines):
                raise failure(cause, example)
            log.warning("--mt-command %s%s", cause, example)
        return answers


def _redact(said: str, command: str) -> str:
    """A shell or an engine that fails may repeat its command, and logs are passed around."""
    secrets = {"".join(groups) for groups in _SECRET.findall(command)}
    for secret in sorted(secrets, key=len, reverse=True):
        said = said.replace(secret, "***")
    return said


def _watch(
    engine: subprocess.Popen[bytes],
    output: IO[bytes],
    patience: float,
    max_bytes: int,
    max_seconds: float | None,
) -> str | None:
    """Wait for the engine to end, and say what is wrong with it, if anything."""
    started = time.monotonic()
    written, last_written = 0, started
    while engine.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            engine.wait(0.1)
        if _size(output) > max_bytes:
            return "wrote far more than it was given, and was stopped."
        if max_seconds and time.monotonic() - started > max_seconds:
            return f"timed out after {max_seconds:g} seconds, and was stopped."
        if _size(output) > written:
            written, last_written = _size(output), time.monotonic()
        elif engine.returncode is None and time.monotonic() - last_written > patience:
            return (
                f"timed out: it wrote nothing for {patience:.0f} seconds, and was stopped. "
                f"If it needs longer, set {TIMEOUT_VARIABLE} to a number of seconds."
            )
    if engine.returncode < 0:
        return f"was killed by signal {-engine.returncode}."
    return f"failed with exit status {engine.returncode}." if engine.returncode else None


@contextmanager
def _process_group() -> Iterator[int]:
    """A group whose processes die when its leader's input closes: after the block, or if we are killed."""
    with subprocess.Popen(
        ["sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
    ) as leader:
        yield leader.pid


def timeout_setting() -> float | None:
    setting = os.environ.get(TIMEOUT_VARIABLE)
    try:
        return float(setting) if setting else None
    except ValueError as error:
        raise UserError(f"{TIMEOUT_VARIABLE} must be a number of seconds, not {setting!r}.") from error


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
