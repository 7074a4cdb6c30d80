"""rankwh: verified NDCG and MAP from search and recommendation logs, computed in SQL.

Each command is a function of the same name; __init__.pyi lists them. They load on first use, so that
none pays for another's libraries.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
