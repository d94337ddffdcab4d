"""Scripts that make what the package ships: the detector's weights and the demo."""
