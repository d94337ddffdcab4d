"""Phone-like units, discovered in the audio."""
