"""All that runs LLVM's programs."""
