"""Files of histograms: reading them against PyROOT, and merging them against `hadd`."""
