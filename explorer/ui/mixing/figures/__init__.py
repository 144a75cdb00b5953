"""The Mixing page's Plotly figures, and the data that is computed only for them. No Streamlit."""
