"""PDL2 from text to Python generators. Knows no robot.

tokens -> parser -> nesting -> checker -> compiler
"""
