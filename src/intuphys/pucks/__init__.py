"""Puck worlds (Ullman et al. 2014). Each name loads its module when it is first used."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
