"""Readers and writers of formats other than JSON lines."""
