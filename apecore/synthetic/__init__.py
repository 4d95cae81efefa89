"""From a web crawl to synthetic triples."""
