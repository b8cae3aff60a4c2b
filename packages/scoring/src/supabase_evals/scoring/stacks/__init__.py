"""Finding every local stack, and reading its database. The public names are in `scoring`."""
