"""``python -m claret`` is the ``claret`` command."""

from claret.cli.main import run

if __name__ == "__main__":
    run()
