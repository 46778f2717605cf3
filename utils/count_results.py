"""Prints the totals of the JUnit files that it is given."""
import sys
from xml.etree import ElementTree

tests = [test for path in sys.argv[1:] for test in ElementTree.parse(path).iter("testcase")]
failed = sum(test.find("failure") is not None for test in tests)
skipped = sum(test.find("skipped") is not None for test in tests)
print(f"{len(tests) - failed - skipped} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
