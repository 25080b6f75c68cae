"""The config schema, one module per top-level section."""
