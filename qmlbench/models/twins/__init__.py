"""Classical models that use the known structure of a quantum one."""
