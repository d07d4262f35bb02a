"""Loops over a tree in Python, against PyROOT."""
