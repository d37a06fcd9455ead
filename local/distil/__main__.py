"""`python -m distil PART ARGUMENT...` runs one module of this package."""

from distil.parts import run_part

run_part("distil", "make_network.sh")
