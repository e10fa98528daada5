"""Qiskit Aer as a backend."""
