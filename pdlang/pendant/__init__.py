"""The teach pendant. It uses only what `import pdlang` offers."""
