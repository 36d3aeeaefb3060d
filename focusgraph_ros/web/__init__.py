"""The page: served live, or written as one file. Both have the same views, and load nothing from outside."""
