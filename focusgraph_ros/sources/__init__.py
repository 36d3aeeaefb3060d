"""Image messages, bags, videos, folders and poses become one stream of frames."""
