"""From a table's values to a method's inputs."""
