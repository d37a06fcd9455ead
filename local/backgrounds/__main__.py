"""`python -m backgrounds PART ARGUMENT...` runs one module of this package."""

from distil.parts import run_part

run_part("backgrounds", "make_background.sh")
