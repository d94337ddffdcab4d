"""One module for each format that users bring, and what they share."""
