"""The stack decoder, and the tables that it searches."""
