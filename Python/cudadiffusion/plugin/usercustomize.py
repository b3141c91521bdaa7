"""Lets ParaView 5.11.0 load Python plugins under Python 3.11, if this folder is on PYTHONPATH.

That ParaView imports a function that Python has dropped, and does so before it runs any plugin.
"""

import inspect

vars(inspect).setdefault("getargspec", inspect.getfullargspec)
