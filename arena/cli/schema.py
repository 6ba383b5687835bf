"""`arena schema`."""


def command() -> None:
    """Print the JSON Schema of engines.toml, for editors."""
    import json

    from arena.config.schema import ConfigFile

    print(json.dumps(ConfigFile.model_json_schema(), indent=2))
