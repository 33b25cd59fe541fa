"""config.toml: a run's options, schema and group names, from which a later run starts."""
