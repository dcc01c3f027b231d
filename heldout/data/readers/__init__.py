"""Read a file's bytes or a DataFrame into `Cells`: named columns whose values have no meaning yet.

`formats.read_cells` is the way in. It recognises the format and calls that format's module. `layout` and `trimming`
find the table in a sheet or text file that was laid out for people to read, and `dialect` finds a text's separator.

Here and in `columns/`, a *gap* is a missing value, and `j` is a column's position from 0.
"""
