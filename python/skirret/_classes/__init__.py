"""The classes of ROOT's that directories hold, other than histograms and trees."""
