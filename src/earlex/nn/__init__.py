"""Torch modules, the codebook and the one trainer."""
