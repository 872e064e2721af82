"""From the laptop to the doors over SSH: models out, stored visits back."""
