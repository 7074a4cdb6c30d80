"""Users' SQL, checked and translated for an engine."""
