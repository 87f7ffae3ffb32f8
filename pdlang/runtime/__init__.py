"""Run compiled programs on a virtual clock. Reads no wall clock, prints nothing, and knows no backend."""
