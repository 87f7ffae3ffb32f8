"""The pages, their style and their scripts."""
