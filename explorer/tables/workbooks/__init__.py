"""Scan the archive of a workbook for its size, and for what calamine does not report."""
