"""What `TH1`'s static methods set for all histograms to come."""

# `TH1.SetDefaultSumw2`
keeps_squares = False
