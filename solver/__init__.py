"""CP-SAT models, lower bounds and the search around them."""
