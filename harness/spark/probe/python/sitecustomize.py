"""Python runs this at its start, in the driver and in every worker."""

import importlib.machinery
import importlib.util
import os
import sys

import _castally_probe

_castally_probe.install()

# This file hides the installation's own, which must still run.
_others = [path for path in sys.path if os.path.abspath(path) != os.path.dirname(__file__)]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", _others)
if _hidden is not None and _hidden.loader is not None:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
