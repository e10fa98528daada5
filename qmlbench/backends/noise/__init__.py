"""Noise, defined once on the compiled circuit so that every simulator applies the same."""
