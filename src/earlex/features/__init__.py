"""From audio to stretches of speech and their frames."""
