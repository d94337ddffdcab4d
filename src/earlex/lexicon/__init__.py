"""From word tokens to ranked, glossed entries."""
