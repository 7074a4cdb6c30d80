"""What a command hands back: rows, notes, files and errors, and the limits past which it refuses."""
