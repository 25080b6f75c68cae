"""Intuitive physics: block towers, puck worlds, and the people who judge them."""
