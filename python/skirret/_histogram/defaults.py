"""The settings for all histograms, which static methods of `TH1` change."""

# `TH1.SetDefaultSumw2`
keeps_squares = False
# `TH1.AddDirectory`
joins_directory = True
# `TH1.StatOverflows`
counts_flows = False
# `TH1.SetDefaultBufferSize`
buffer_size = 1000
