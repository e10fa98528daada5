"""Generators of bit strings: the Born machine and its classical rivals."""
