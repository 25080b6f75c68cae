"""Figures of the puck worlds."""
