"""Analyses of people's responses, and how models compare with them."""
