"""Observers: each watches scenes and answers the 13 questions."""
