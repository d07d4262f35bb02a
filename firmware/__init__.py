"""The in-drive kernel, and an emulator to run it on."""
