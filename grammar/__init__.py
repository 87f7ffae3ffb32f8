"""The grammars of programs and of taught points."""
