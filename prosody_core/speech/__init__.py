"""The speech front end: one encoder pass gives the transcript, the phones and the scoring vectors."""
