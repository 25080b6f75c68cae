"""Scenes, their physics and their pixels. Nothing here imports PyTorch."""
