import os

collect_ignore_glob = [] if os.environ.get("TEST_PYTHONS") else ["*"]
