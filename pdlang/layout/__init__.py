"""Lay out a cell by simulating its program: what the arm reaches, where it should stand, and its routes.

Start reading at study.py.
"""
