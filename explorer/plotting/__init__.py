"""Figure code that several pages share: style, traces, outlines, scenes and the player. No Streamlit."""
