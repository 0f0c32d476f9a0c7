"""Makes runs with Inspect, and reads its logs."""
