"""The `postedit` command."""
