"""How long code takes on a machine: simulators, and their calibration."""
