"""Tables as people and providers really save them."""
