"""``survival``, and the training of risk models."""
