"""CSV, TSV, JSON Lines and workbooks."""
