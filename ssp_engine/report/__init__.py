"""A store as HTML: the report that `ssp report` writes, and what a notebook shows."""
