"""Charts: their specification, and renderers for image files and terminals."""
