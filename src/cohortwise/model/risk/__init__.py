"""Risk models: a score from expression, put on the scale of a hazard."""
