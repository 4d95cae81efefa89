"""Selecting in-domain text from a web crawl."""
