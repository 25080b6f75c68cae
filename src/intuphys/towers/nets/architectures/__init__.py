"""One module per architecture, loaded by name, each with a `build(design, imagenet)`."""
