"""AMDGPU assembly as text."""
