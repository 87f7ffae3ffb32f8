"""The language server. `server.py` speaks the protocol, and `session.py` decides when to check; start with those."""
