"""Table pipelines, which turn a file or frame into models and plain data.

`mapping` finds groups and unusual rows, `prediction` selects a supervised model, and `streaming`
processes a table in chunks. The modules at this level are shared by those three.
"""
