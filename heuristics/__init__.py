"""The schedulers that compilers use, kept as baselines and first incumbents."""
