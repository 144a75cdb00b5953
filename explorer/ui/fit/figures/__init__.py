"""The Fit page's Plotly figures: fitted densities over their data, and goodness-of-fit plots."""
