"""Measure masses, friction and forces from the paths of any objects, with no model of their world."""
