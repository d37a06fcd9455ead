"""A work directory's settings and stamps, and the recipe's files.

The shell scripts start `python -m pylid.experiment` hundreds of times, and once before anything is installed.
So it imports only the standard library, and little of that: os.path, not pathlib.
"""
