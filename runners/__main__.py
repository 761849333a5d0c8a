"""`python -m tfrbench.runners`, for where the `tfrbench` script is not on the path."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
