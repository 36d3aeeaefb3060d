"""A long visual memory for robots. What this module exports is the whole public Python interface."""

import pkgutil

# The generated msg, srv and action modules may be installed apart from these sources.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"
