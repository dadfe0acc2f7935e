"""How far a few fake accounts can push an item in a recommender, and what stops them."""

__version__ = "0.1.0"
