"""What the rules of several APIs share. Private."""
