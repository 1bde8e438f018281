"""From a block of assembly to a scheduling problem."""
