"""Lexicons: file formats, scoring, idf tables, expansion and induction."""
