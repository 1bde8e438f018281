"""Machines as data, and the lowering of their code to a problem and back."""
