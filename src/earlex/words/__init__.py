"""The methods that cut speech into words."""
