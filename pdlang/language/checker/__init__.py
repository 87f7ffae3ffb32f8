"""Resolve names and check types, reporting every mistake."""
