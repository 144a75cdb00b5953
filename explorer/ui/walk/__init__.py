"""The Walk page, which animates random walks on the sidebar's problem."""
