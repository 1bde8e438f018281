"""Register assignment, once the schedule is known."""
