"""The built-in statistical reasoner: it studies the history, writes a plan in English, and forecasts from that text."""
