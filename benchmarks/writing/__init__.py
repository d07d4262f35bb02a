"""Converting files against ROOT's importer, and the codecs against each other."""
