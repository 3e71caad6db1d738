import os

collect_ignore = [] if os.environ.get("TEST_PLATFORM") else ["test_tools.py"]
