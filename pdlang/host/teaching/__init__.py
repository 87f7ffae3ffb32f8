"""What a teach pendant needs of a controller: a console, a debugger, jogging and taught points."""
