"""Read text, Excel and Parquet files as tables (`reader`), and write CSV downloads (`downloads`).

`delimited` and `excel` split a file into a `CellGrid`. `extraction` finds the table in it, using `header`,
`number_parsing`, `columns` and `summary_rows`. Each assumption is recorded as a `TableFinding`, which
`messages` formats. `catalog` lists the example datasets.
"""
