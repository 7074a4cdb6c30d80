"""`rankwh alerts`: each daily series against its own history."""
