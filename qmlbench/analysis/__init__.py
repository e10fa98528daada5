"""Prices, cost at matched error, verdicts and diagnostics: pure functions on tables and arrays."""
