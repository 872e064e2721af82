"""What the page runs in processes of their own, by name. The page never imports this package."""
