"""AMDGPU code objects and offload bundles: read, turned into assembly, and linked from it."""
