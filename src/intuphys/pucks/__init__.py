"""Puck worlds (Ullman et al. 2014): their laws, and observers that infer them."""
