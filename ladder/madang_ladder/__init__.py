"""The ladder owns all stored state: accounts, schedules, records and ratings."""
