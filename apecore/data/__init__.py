"""Making and dropping triples."""
