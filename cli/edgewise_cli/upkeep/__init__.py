"""Looking after an installation: migrations, backups and a check of its health."""
