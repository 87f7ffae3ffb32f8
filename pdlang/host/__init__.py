"""Where the machine meets the world: files, backends, the wall clock, and the embedding API."""
