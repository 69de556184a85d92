"""What the service stands on: its processes, broker, storage, database, backups, health and logs."""
