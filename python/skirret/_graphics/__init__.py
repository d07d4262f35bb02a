"""ROOT's classes for pictures, and the layout of a pad. `_painting` has all that needs Matplotlib."""
