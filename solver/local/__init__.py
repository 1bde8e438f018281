"""Serial schedule generation: ops are placed one by one, each as early as it fits.

The list scheduler does that once. The modulo heuristic does it again and again, on a window of the
kernel, forwards or backwards in time.
"""
