"""A run in other programs' formats.

Each format's module has `files(job)`, and a dictionary's also names its folder of `CLIPS`.
"""
