"""Provably optimal instruction schedules where compilers use heuristics."""
