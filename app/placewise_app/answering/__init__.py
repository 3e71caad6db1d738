"""Answers for the command line: from this process or a server, on one core or all of them."""
