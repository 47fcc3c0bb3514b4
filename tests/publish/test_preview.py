import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from workspaces import COMMAND, playbook

pytestmark = pytest.mark.build


def test_serve_shows_the_site_and_nothing_else_on_loopback(workspace):
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], cwd=workspace, stdout=subprocess.PIPE) as server:
        try:
            address = urlsplit(server.stdout.readline().decode().split()[2])

            def status(path, **headers):
                connection = HTTPConnection(address.netloc)
                connection.request("GET", path, headers=headers)
                with connection.getresponse() as response:
                    return response.status

            assert address.hostname == "127.0.0.1"
            assert status("/tuning/v2/") == 200
            assert status("/../../tuning.yaml") == 404
            assert status("/", Host="elsewhere.example") == 403
            assert "--port" in playbook(workspace, "serve", "--port", address.port, status=1).stderr
        finally:
            server.kill()
