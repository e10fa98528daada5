"""Models that train a circuit's weights, and the published models that are built from them."""
