"""Backends, found through the entry-point groups `pdlang.arm_backends` and `pdlang.io_backends`."""
