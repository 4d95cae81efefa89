"""The shape of scores.json."""

import msgspec

MT, SHIPPED = "mt", "shipped"


class Verdict(msgspec.Struct, frozen=True):
    """What the gate made of one system."""

    passed: bool
    reason: str
    segments: int
    mt_ter: float
    ter: float
    p_value: float


class Decision(msgspec.Struct):
    verdicts: dict[str, Verdict]  # By system.
    shipped: dict[str, str | None]  # The system of each mode; None returns the MT as it is.


class SystemScores(msgspec.Struct, frozen=True):
    """The p-values (one-sided) and the counts of segments compare the system with the MT."""

    ter: float
    bleu: float
    chrf: float
    intervals: dict[str, tuple[float, float]]
    p_values: dict[str, float]
    modified: int
    improved: int
    deteriorated: int
    ter_edits: dict[str, int]
    # Segments whose output has this fault, as the judge sees it; and the edits that were not made, by reason.
    negations_lost: int = 0
    negations_added: int = 0
    pairs_broken: int = 0
    refused: dict[str, int] = {}


class Operation(msgspec.Struct, frozen=True):
    """KEEP, DEL, or INS of a word."""

    operation: str
    word: str | None
    count: int
    percent: float


class Fix(msgspec.Struct, frozen=True):
    """A recurring edit, and how often it alone lowered and raised its segment's TER."""

    old: str
    new: str
    count: int
    helped: int
    harmed: int


class Change(msgspec.Struct, frozen=True):
    """An edited segment. `diff` leads from the MT to the output as (kept, deleted, inserted) text."""

    segment: int
    impact: float
    mt: str
    output: str
    pe: str
    diff: list[tuple[str, str, str]]
    src: str | None = None
    harms: list[str] = []  # To its meaning.


class WordChanges(msgspec.Struct, frozen=True):
    """Content words dropped or added. The post-editor disagreed with `against_post_edit` of them."""

    count: int
    against_post_edit: int
    most_frequent: list[tuple[str, int]]


class Analysis(msgspec.Struct, frozen=True):
    system: str
    operations: list[Operation]
    post_editor_operations: list[Operation]
    fixes: list[Fix]
    best: list[Change]
    worst: list[Change]
    dropped: WordChanges
    added: WordChanges


class Evaluation(msgspec.Struct, frozen=True):
    """`systems` begins with the MT and ends with what ships."""

    segments: int
    systems: dict[str, SystemScores]
    analysis: Analysis


class Scores(msgspec.Struct, frozen=True):
    """`shipped` names the system that the model runs, or is None if it returns the MT."""

    verdict: str
    shipped: str | None
    gates: dict[str, Verdict]
    signatures: dict[str, str]
    dev: Evaluation
    test: Evaluation | None
