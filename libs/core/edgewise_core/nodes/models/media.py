from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.nodes.models.common import UsesModel
from edgewise_core.values.model import Name, matching


class Generation(UsesModel):
    mode: Literal["image", "video"] = "image"
    """What to make."""
    size: (
        Annotated[
            str,
            matching(
                r"^(auto|[0-9]{1,5}x[0-9]{1,5})$", "Must be auto, or a width and a height such as 1024x768"
            ),
        ]
        | None
    ) = None
    """Width and height, as in `1024x1024`."""
    count: int = Field(default=1, ge=1, le=10)
    """How many images."""
    quality: Name | None = None
    """Of an image, in the model's own terms, such as `high`."""
    seconds: int | None = Field(default=None, ge=1, le=600)
    """How long a video is."""
    expires_in: int = Field(default=3600, ge=1, le=30 * 24 * 3600)
    """For how many seconds the links work. The files stay."""

    @model_validator(mode="after")
    def _check_mode(self) -> Self:
        if self.mode == "video" and (self.count > 1 or self.quality):
            raise ValueError("The count and the quality are for images")
        if self.mode == "image" and self.seconds:
            raise ValueError("The seconds are for a video")
        return self

    def summary(self) -> str:
        return f"Generates {'an image' if self.mode == 'image' else 'a video'}."


MEDIA_GENERATION = NodeType(
    "media_generation",
    "Media generation",
    "Has a model make images or a video, and stores them as files.",
    "step",
    Generation,
    Ports(
        inputs={
            "prompt": Port(type="string", required=True, description="What to show"),
            "reference": Port(description="A picture to start from: a file or a URL"),
        },
        outputs={
            "files": Port(
                type={"type": "array", "items": {"type": "object"}}, description="The stored files"
            ),
            "urls": Port(
                type={"type": "array", "items": {"type": "string"}}, description="A signed link to each"
            ),
        },
    ),
    reveals_inputs=True,
    file_inputs=("reference",),
)
