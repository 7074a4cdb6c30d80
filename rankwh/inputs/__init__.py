"""Users' files, as they were saved, turned into typed relations."""
