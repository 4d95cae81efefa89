"""What became of the lines read, and how the synthetic errors compare with real ones, as Markdown."""

from collections.abc import Mapping, Sequence

Funnel = list[tuple[str, int]]  # The lines read, then how many each step dropped.


def funnel_table(funnel: Funnel, last: str) -> str:
    (first, left), *drops = funnel
    rows = [("Step", "Dropped", "Left"), (first, "", f"{left:,}")]
    for reason, count in drops:
        left -= count
        rows.append((reason, f"{count:,}", f"{left:,}"))
    return _table([*rows, (last, "", f"{left:,}")])


def profile_table(profiles: Mapping[str, Mapping[str, float]]) -> str:
    """One column for each of the profiles that `matching.error_profile` gave."""
    names = next(iter(profiles.values()))
    rows = [(name, *(f"{profile[name]:.2f}" for profile in profiles.values())) for name in names]
    return _table([("", *profiles), *rows])


def _table(rows: Sequence[Sequence[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    cells = (
        [name.ljust(first), *map(str.rjust, rest, others, strict=True)]
        for name, *rest in (rows[0], rule, *rows[1:])
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
