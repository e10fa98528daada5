"""Learners of quantum data, and the handles that are their only access to it."""
