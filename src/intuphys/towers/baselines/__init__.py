"""Baselines that are not trained by gradient descent."""
