"""What the pages say, read from the warehouse as plain rows and lines. Nothing here draws."""
