"""Seeding the memory with the training triples."""
