"""Identifiers, keywords and the like, which the MT copied from the source and an edit must leave."""

import re

from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.wording import folded

# `max_size`, `utf8`, `pg.conf`, `returnMode` and `SQL`.
looks_verbatim = re.compile(r"\w_|_\w|[A-Za-z]\d|\d[A-Za-z]|[A-Za-z]{2}\.[A-Za-z]{2}|[A-Za-z][A-Z]").search


def changes_verbatim(lexicon: Lexicon, gone: list[str], source: str, new: str) -> bool:
    """`gone` are the words, in their own case, that the edited text `new` no longer has."""
    return any(
        word in source and word not in new and looks_verbatim(word) and folded(word) not in lexicon.reworded
        for word in gone
    )
