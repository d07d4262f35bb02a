"""Users' own C++: what they declare, and the libraries that their expressions are compiled into."""
