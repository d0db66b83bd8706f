"""Readers of labelled faces and of action units."""
