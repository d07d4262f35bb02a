"""Analyses that bring their own C++."""
