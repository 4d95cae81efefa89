"""What users touch: the Luigi entry tasks, the command line and `PostEditor`."""
