"""The checks that evals share. The public names are in `scoring`."""
