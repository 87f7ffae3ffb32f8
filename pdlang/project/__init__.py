"""What the texts of programs, points and cells tell without a run, for the language server and the layout.

Start reading at project.py.
"""
