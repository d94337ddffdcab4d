"""The default method: word edges are where speech that shares a meaning stops sounding alike."""
