"""The runner behind utils/cutile-suite: main.py starts pytest, plugin.py runs inside it, and state.py is their log."""
