"""Commands that measure Earlex's figures. Run them from the checkout with `python -m`."""
