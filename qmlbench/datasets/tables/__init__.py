"""Users' tables: `formats` gives a `Sheet`, which `features` and `labels` turn into arrays."""
