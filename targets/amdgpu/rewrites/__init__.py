"""Rewrites that take work out of a loop before it is scheduled."""
