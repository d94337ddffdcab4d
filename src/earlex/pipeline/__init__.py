"""The verbs: each takes users' files through the steps."""
