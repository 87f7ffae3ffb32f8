"""Libraries written in PDL2."""
