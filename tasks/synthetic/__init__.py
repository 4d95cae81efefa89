"""From a crawl to synthetic triples."""
