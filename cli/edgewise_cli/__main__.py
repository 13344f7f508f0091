from edgewise_cli.main import app

app(prog_name="edgewise")
