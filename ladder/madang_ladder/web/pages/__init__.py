"""A module for each kind of page. Each has `routes()`, and its template has its name in the singular."""
