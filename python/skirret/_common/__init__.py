"""What every part uses: errors, settings, locations of files, units and the progress bar."""
