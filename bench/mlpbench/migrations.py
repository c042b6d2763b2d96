"""All that opens what earlier releases stored."""

from typing import Any


def with_todays_defaults(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """What the command that made a record of the digits up to format 3 means today, if it named `nist` and if not."""

    def renewed(part: Any, default_digits: str) -> Any:
        if not isinstance(part, dict):
            return part
        setups = []
        for setup in part.get("committees", ()):
            dataset = default_digits if setup["dataset"] == "nist" else setup["dataset"]
            resampled = "digits" if dataset == "nist" else "writers"
            setups.append(setup | {"dataset": dataset, "vote_ties": "rank", "resampled": resampled})
        inner = {key: renewed(value, default_digits) for key, value in part.items()}  # `all` has four parts
        return inner | ({"committees": setups} if setups else {})

    candidates = [renewed(settings, default_digits) for default_digits in ("nist", "nist-1992")]
    return [candidate for candidate in candidates if candidate != settings]
