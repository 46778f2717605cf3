"""Copies text, numbering the values of each entry in their order, since bytecode keeps no names."""

import re
import sys

numbers = {}


def renumber(match):
    return match[0] if match[0].startswith('"') else f"%{numbers.setdefault(match[0], len(numbers))}"


for line in sys.stdin:
    if line.lstrip().startswith("entry "):
        numbers.clear()
    sys.stdout.write(re.sub(r'"[^"]*"|%[\w-]+', renumber, line))
