"""Making synthetic triples of selected text."""
