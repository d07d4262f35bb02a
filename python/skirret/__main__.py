"""Runs the command line for `python -m skirret`."""

from skirret._cli import main

main()
