"""What a window lends to the meaning of its trace."""

from ...protocol import ForecastView
from .path import Past
from .timeline import Timeline


class Setting:
    def __init__(self, view: ForecastView) -> None:
        self.timeline = Timeline(view)
        self.description = view.description.text
        columns = zip(view.description.channels, view.history.T, strict=True)
        self.pasts = {name: Past(column, view.description.season) for name, column in columns}
