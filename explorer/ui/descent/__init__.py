"""The Descent page: the views, with shared `inputs` and `presets`."""
