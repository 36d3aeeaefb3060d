"""Bringing another robot's memory into this one."""
