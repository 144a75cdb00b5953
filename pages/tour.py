"""The Tour page: lessons on both papers, each of which opens a page with preset controls."""

import streamlit as st

from explorer.ui.framework.page import render_heading
from explorer.ui.tour.cards import render_chapters, render_start_button

SIDEBAR_TEXT = """
### Two questions

Given a shape, how do you pick random points from it? And given the points, how do you find the shape?

Each lesson opens a live page, with a note on what to notice and one thing to try. Nothing can break:
**Reset the page** puts it all back.

**Alt+N** opens the next lesson, and **Alt+B** goes back. To share what you see, copy the address.

### Two papers

*Sampling s-Concave Functions: The Limit of Convexity Based Isoperimetry*, by Chandrasekaran, Deshpande and
Vempala, in lessons 1 to 8.

*Maximum Likelihood Estimation of a Multi-Dimensional Log-Concave Density Through SOS-Convexity*, by Hu and
Cytrynbaum, in lessons 9 to 12.
"""

with st.container(horizontal=True, vertical_alignment="center"):
    render_heading("Tour", "Two papers in twelve short lessons. No background is needed.")
    render_start_button()
render_chapters()
st.sidebar.markdown(SIDEBAR_TEXT, anchors=False)
