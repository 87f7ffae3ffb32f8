"""What a backend must provide. Arms and I/O are separate, so that any arm combines with any I/O."""
