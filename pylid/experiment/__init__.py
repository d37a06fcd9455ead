"""A work directory's settings and stamps, and the recipe's files.

Each shell script starts requests.py, and the first does so before anything is installed.
So this package imports only the standard library, and little of that: os.path, not pathlib.
"""
