"""`python -m pdlang`."""

import sys

from pdlang.cli.main import main

sys.exit(main())
