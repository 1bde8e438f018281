"""LLVM's Machine IR as text, for any target and any point of the pipeline."""
