"""Large graphs and long chains."""
