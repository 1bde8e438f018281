"""One auditor per LLVM pass, the input generators and the shrinker."""
