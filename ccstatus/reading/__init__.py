"""Reads files so that the cache can tell later whether they have changed."""
