"""Exact models for CP-SAT: of a whole loop, of a neighbourhood of a schedule, and of choices of rewrites."""
