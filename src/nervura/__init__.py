"""Pattern recognition with the classical neural networks.

`__init__.pyi` lists the public names. Each is imported on first use, so that `nervura --help`
loads neither Numba nor scikit-learn.
"""

import lazy_loader

__version__ = "0.2.0.dev0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
