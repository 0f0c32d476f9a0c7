"""Containers and images on a Docker engine."""
