import sys

from qmlbench.cli import main

sys.exit(main())
