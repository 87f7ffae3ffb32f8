"""Inputs and outputs that the controller ties to an arm's motion: at-home signals, flows, and the latch of $HDIN."""
