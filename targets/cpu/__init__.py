"""ARM and AArch64: tables from LLVM, and the way from a MIR loop to a problem and back."""
