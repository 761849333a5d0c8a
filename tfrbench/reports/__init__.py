"""Statistics, terminal tables and HTML: views of run folders."""
