"""Corpora, tokens, edits, metrics and selection: what every stage shares."""
