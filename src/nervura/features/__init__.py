"""Encoders from tables, text, audio and images to feature vectors."""
