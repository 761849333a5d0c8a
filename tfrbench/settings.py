"""What every group of config keys has in common."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A frozen group of config keys that refuses unknown ones. Its defaults are also Hydra's."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
