"""Events of objects, and a join."""
