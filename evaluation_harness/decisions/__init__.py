"""From scores to metrics, comparisons, gate decisions and a goal's recommendation."""
