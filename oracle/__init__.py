"""The judges of written text: checker, timing simulator and Z3 proofs."""
