"""`python -m distil PART ARGUMENT...` runs one module of this package."""

import importlib
import signal
import sys

from pylid.errors import PylidError, describe

try:
    importlib.import_module(f"distil.{sys.argv.pop(1)}").main()
except (PylidError, OSError) as error:
    sys.exit(f"make_network.sh: error: {describe(error)}")
except KeyboardInterrupt:
    sys.exit(128 + signal.SIGINT)
