"""The pendant in a browser: a second client of the teaching service."""
