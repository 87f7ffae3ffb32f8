"""Kinematics as kernels, which the planner's own kernels call. See pdlang/kernels.py for their rules.

The classes in `robots` study an arm's geometry once, and describe it in one record, the `arm`. All the arithmetic for a
single pose is here. Joints are an array that holds the seed when a solver is called, and the solution when it returns.
"""
