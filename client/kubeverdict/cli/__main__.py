"""`python -m kubeverdict.cli`, which is `kubeverdict`."""

import sys

from kubeverdict.cli import main

sys.exit(main())
