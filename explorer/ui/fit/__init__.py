"""The Fit page: `settings` and `state` fit a table, and `views` selects the module that renders it."""
