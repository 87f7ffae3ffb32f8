"""The cell in three dimensions: its things, how they move, and what touches what. Knows no PDL2. SI units."""
