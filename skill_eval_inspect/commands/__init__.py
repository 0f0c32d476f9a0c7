"""What each command does. Only here is running joined to reporting."""
