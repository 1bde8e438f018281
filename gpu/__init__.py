"""Runs and times kernels on an AMD GPU, through the HIP runtime."""
