"""Local search, compiled over flat arrays.

`placement` packs windows of a kernel to shorten its II. `reordering` slides ops along the kernel, for
an objective that only a simulation can tell.
"""
