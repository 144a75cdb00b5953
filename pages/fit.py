"""The Fit page: a smooth unimodal density, fitted to an example dataset or an uploaded table."""

import streamlit as st

from explorer.ui.framework.page import render_heading

render_heading("Fit", "The maximum-likelihood smooth unimodal density for your data, and how well it fits.")

# Imported after the heading, so that the page is not blank while pandas and the solver load.
from explorer.ui.datasets import render_source_controls  # noqa: E402
from explorer.ui.fit.views import render_fit_page  # noqa: E402

with st.sidebar:
    source = render_source_controls(label="Upload a table or a saved model")
render_fit_page(source)
