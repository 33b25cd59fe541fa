"""The Python interface to the table pipelines, and the result objects that it returns.

Names are imported on first use, so that mapping a table does not load the supervised models.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
