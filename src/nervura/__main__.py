"""`python -m nervura`."""

from nervura.cli import run

if __name__ == "__main__":
    run()
