EXTRA_DIST += tests/support/terminal.py
