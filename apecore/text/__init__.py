"""Words, placeholders, spacing and edits, with no model behind them."""
