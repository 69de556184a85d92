"""The service: settings, records, jobs, the console and the commands."""
