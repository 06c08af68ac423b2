import json
import time
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest

import sciviz_dash as sv
from sciviz_dash.api.script.download import export_script
from sciviz_dash.web.app import create_app
from sciviz_dash.web.serving import Dashboard
from tests import data
from tests.user import User

UPLOAD = "/upload?batch=1&name=a.csv&size=6&offset="


@pytest.fixture
def client(registry):
    client = create_app(registry).server.test_client()
    assert client.get("/").status_code == 200
    return client


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8050"},
        {"Host": "localhost.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_pages_are_refused(client, headers):
    assert client.get("/_dash-layout").status_code == 200
    assert client.get("/_dash-layout", headers=headers).status_code == 403
    assert client.post(UPLOAD + "0", data=b"abc", headers=headers).status_code == 403


def test_a_shared_server_needs_its_token(registry):
    client = create_app(registry, "secret").server.test_client()
    for path in ("/", "/?token=wrong", "/?token=é", "/_dash-layout", "/assets/1-base.css"):
        assert client.get(path).status_code == 403
    assert client.get("/?token=secret", follow_redirects=True).status_code == 200
    assert client.get("/_dash-layout").status_code == 200


def test_only_this_machines_own_address_goes_without_a_token(registry):
    for host, needed in (("127.0.0.1", False), ("127.0.0.2", True)):
        dashboard = Dashboard(registry, host, 0)
        assert ("token=" in dashboard.url) == needed
        dashboard.stop()


def test_a_server_that_never_ran_frees_its_port_when_stopped(registry):
    first = Dashboard(registry, port=0)
    first.stop()
    first.run(browser=False)
    second = Dashboard(registry, port=urlsplit(first.url).port)
    second.stop()
    assert second.url == first.url


def test_an_upload_arrives_in_pieces_that_may_repeat_and_a_gap_is_noticed(client, registry):
    assert "interrupted" in client.post(UPLOAD + "4", data=b"ef").json["error"]
    assert client.post(UPLOAD + "0", data=b"abc").json == {"file": None}
    assert client.post(UPLOAD + "0", data=b"abc").json == {"file": None}
    assert client.post(UPLOAD + "4", data=b"ef").json == {"file": None}
    assert client.post(UPLOAD + "3", data=b"d").json["file"]["name"] == "a.csv"
    assert next(registry.options.folder.rglob("a.csv")).read_bytes() == b"abcdef"


def test_a_download_belongs_to_one_browser(client, registry):
    owner = User(registry, client.get_cookie("sciviz-user").value)
    address = "/download/" + owner.do(export_script()).deliveries[0][1]
    with client.get(address) as response:
        assert b"sv.open" in response.data
    for cookie in ("b" * 32, "../" + owner.workspace.user):
        client.set_cookie("sciviz-user", cookie)
        assert client.get(address).status_code == 404


def test_show_serves_a_notebooks_data(tmp_path):
    adata = data.counts()
    dashboard = sv.show(adata, port=0, browser=False, storage=tmp_path)
    assert urlsplit(dashboard.url).hostname == "127.0.0.1"
    with urlopen(dashboard.url) as page:
        headers = {"Cookie": page.headers["Set-Cookie"], "Content-Type": "application/json"}
    request = Request(dashboard.url + "exchange", json.dumps({"tab": "1"}).encode(), headers)
    for _ in range(300):
        with urlopen(request) as response:
            if b"240 genes" in (reply := response.read()):
                break
        time.sleep(0.1)
    dashboard.stop()
    assert b'"notebook"' in reply and b"240 genes" in reply
