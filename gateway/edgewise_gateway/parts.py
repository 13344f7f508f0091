from dataclasses import dataclass
from typing import Annotated

from edgewise_gateway.accounts.authentication import Authenticator
from edgewise_gateway.throttle import Throttle
from edgewise_platform.database import Database
from edgewise_platform.web.service import PARTS


@dataclass(frozen=True, slots=True)
class Parts:
    database: Database
    authenticator: Authenticator
    login_attempts: Throttle


Gateway = Annotated[Parts, PARTS]
