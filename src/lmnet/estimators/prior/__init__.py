"""What a user knows beforehand, from their own units and code to what the classic methods take."""
