"""ROOT's graphics classes, and the layout of a pad. Only `_painting` needs Matplotlib.

Read `pad.py` first. `Draw` (in `drawing`) only adds an object to the current pad. When a picture is
needed, `layout` turns the pad into a scene: a frame, whose axis ranges `frames` chooses, and layers
for `_painting` to paint. Most other files each hold a family of ROOT's classes.

NDC, as in ROOT, are coordinates in fractions of a pad, from its lower left corner.
"""
