"""`postedit serve`: models behind HTTP, for translation tools."""
