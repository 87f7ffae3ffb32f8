"""The language server. `server.py` speaks the protocol, and `project.py` knows the files; start with those."""
