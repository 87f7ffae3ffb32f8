"""The stated limits of a program. Each is far above what real programs use."""

MAX_LINES = 1_000_000
MAX_NESTING = 200  # of blocks, and of operators in one expression
MAX_ELEMENTS = 5_000_000  # in one variable, and in all the variables of one program or routine
MAX_STRING = 2048
MAX_CALL_DEPTH = 10_000
MAX_ERRORS = 1000  # reported for one file
