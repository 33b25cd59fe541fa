"""Readers and writers for tables, SOM_PAK files, images and audio."""
