"""Standard Webhooks, sent from an outbox in the database."""
