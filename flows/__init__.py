"""One module per input format: from its text to a result."""
