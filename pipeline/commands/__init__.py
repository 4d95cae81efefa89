"""The subcommands of `postedit`."""
