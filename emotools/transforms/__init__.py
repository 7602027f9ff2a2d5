"""Transforms of records: the VAD to emotion mapping, the linear repair and text splitting."""
