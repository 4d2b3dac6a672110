"""`python -m ssp_engine` is the `ssp` command."""

from ssp_engine.cli import main

raise SystemExit(main())
