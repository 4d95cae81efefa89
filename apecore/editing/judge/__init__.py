"""The judge of meaning: the guard that every learnt edit passes, with the source in view."""
