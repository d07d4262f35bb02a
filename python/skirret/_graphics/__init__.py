"""ROOT's classes for pictures, and the layout of a pad. Only `_painting` needs Matplotlib."""
