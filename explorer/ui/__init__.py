"""The Streamlit app. Imports run one way: `shell`, the pages' packages, `problem`, `framework`."""
