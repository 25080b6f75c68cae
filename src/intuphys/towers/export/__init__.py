"""Towers as ordinary files: pictures, recordings and videos."""
