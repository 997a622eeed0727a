"""What every subject stands on: the home folder, settings, errors, and the Client, Tool and Turn interfaces."""
