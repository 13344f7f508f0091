"""The two tools that agents are given most often."""

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.declaration import NodeType

CLOCK = NodeType(
    "clock",
    "Clock",
    "Tells the current date and time, or prints a given time in another time zone or format.",
    "step",
    ports=Ports(
        inputs={
            "time": Port(
                type={"type": ["string", "number"]},
                description="Such as 2026-03-01 14:30:00, or seconds since 1970. By default, now",
            ),
            "from_time_zone": Port(type="string", description="That of the given time. By default, UTC"),
            "time_zone": Port(type="string", description="To print in, such as Asia/Tokyo. By default, UTC"),
            "format": Port(
                type="string", description="As for strftime, such as %Y-%m-%d. %s is seconds since 1970"
            ),
        },
        outputs={"text": Port(type="string", description="The time, as in 2026-03-01 14:30:00 UTC")},
    ),
    reveals_inputs=True,
)
WEB_PAGE = NodeType(
    "web_page",
    "Web page",
    "Fetches a web page or a document by its address, and gives its readable text.",
    "step",
    ports=Ports(
        inputs={
            "url": Port(type="string", required=True, description="Address of the page"),
            "user_agent": Port(type="string", description="The browser to name in the request"),
        },
        outputs={"text": Port(type="string", description="Its text, without markup")},
    ),
    reveals_inputs=True,
)
