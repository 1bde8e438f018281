"""Instructions, loops, problems and schedules, and one reader and writer per format."""
