"""Our own files: written whole or not at all, and locked where processes share them."""
