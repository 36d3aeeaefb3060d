"""The query node, which answers questions, shows the answers and drives to them."""
