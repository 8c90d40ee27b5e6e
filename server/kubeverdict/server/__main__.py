"""`python -m kubeverdict.server`, which is `kubeverdict serve` without the other commands."""

import sys

from kubeverdict.server.command import main

sys.exit(main())
