from edgewise import Client
from edgewise_cli.commands.support import with_client
from edgewise_cli.terminal import say


def console() -> None:
    """Print a link that signs a browser in to the console. It works once, within 15 minutes."""

    async def link(client: Client) -> str:
        return client.url + (await client.create_login_link()).path

    say(with_client(link))
