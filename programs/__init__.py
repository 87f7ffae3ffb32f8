"""Example programs, each with its taught points and cell file."""
