"""How another process asks the daemon and hears its status."""
