"""The analysis suite: whole queries, from a file to histograms, in each contestant's idiom."""
