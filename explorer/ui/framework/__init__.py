"""What every page is built from: cached jobs, controls stored in the URL, charts, numbers and the player."""
