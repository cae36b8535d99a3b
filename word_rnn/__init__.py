"""Word-level recurrent language models. `__init__.pyi` lists the public names, and `docs/python.md` describes them."""

import lazy_loader

__version__ = "2.0.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
