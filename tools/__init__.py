"""What the nox sessions stand on. No part of any package."""
