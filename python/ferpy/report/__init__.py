"""Recordings as plots: a self-contained page, and a picture of one timeline."""
