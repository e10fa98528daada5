"""Qiskit circuits, and the templates that backends run in their place."""
