"""Networks that predict falls and masks from one image, and how they are trained."""
