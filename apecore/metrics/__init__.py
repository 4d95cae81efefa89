"""From two texts to a number."""

METRIC_LABELS = {"ter": "TER", "bleu": "BLEU", "chrf": "chrF"}
