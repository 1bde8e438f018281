"""From a schedule back to assembly."""
