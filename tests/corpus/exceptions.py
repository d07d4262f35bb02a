"""The columns that uproot reads and Skirret does not match.

Each key is a glob over `file:table:column`, and each value is the reason.
"""

# Skirret's values are ROOT's. The reason says what uproot gets wrong, and how ROOT was asked.
DIFFERENT: dict[str, str] = {}

# Skirret raises an error that names the obstacle.
REFUSED: dict[str, str] = {}
