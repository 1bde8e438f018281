"""Suites and their runners."""
