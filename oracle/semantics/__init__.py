"""What instructions compute, bit for bit, and whether two computations agree."""
