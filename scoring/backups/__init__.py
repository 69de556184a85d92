"""Backing up a running service, and restoring it.

A backup is a snapshot of the database and just the audio that the snapshot names. Audio is stored before its record and
never changes, so it can be copied afterwards. None is restored without a record, where no erasure would find it.
"""
