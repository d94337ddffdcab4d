"""Learning from transcriptions: where their words lie, how words end, and their spellings."""
