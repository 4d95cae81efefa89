"""From trained correctors to the system that ships."""
