"""What `TH1`'s static methods set for all histograms."""

# `TH1.SetDefaultSumw2`
keeps_squares = False
# `TH1.AddDirectory`
joins_directory = True
# `TH1.StatOverflows`
counts_flows = False
# `TH1.SetDefaultBufferSize`
buffer_size = 1000
