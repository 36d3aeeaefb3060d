"""Conversations, asking back, and a capable model that uses the operations as tools."""
