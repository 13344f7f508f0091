"""What every service needs: settings, the database, events, identity and errors."""
