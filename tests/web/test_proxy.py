"""The site behind a real nginx, set up as docs/serve.md says."""

import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from grader.store.sign_in import tokens_in
from tests.web.serving import Client

GUIDE = Path(__file__).parents[2] / "docs" / "serve.md"
AROUND = """
daemon off;
master_process off;
pid nginx.pid;
error_log error.log info;
events {}
http {
    access_log access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    include site.conf;
}
"""
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
    "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -keyout site.key -out site.pem"
)


@pytest.fixture
def proxy(served, tmp_path):
    """Its address. Its certificate and logs are in `tmp_path`."""
    if not shutil.which("nginx"):
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("no nginx on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    [documented] = re.findall(r"```nginx\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/ml.example.edu": str(tmp_path / "site"),
        "http://127.0.0.1:8000": served.url,
    }.items():
        assert theirs in documented
        documented = documented.replace(theirs, ours)
    (tmp_path / "site.conf").write_text(documented)
    (tmp_path / "nginx.conf").write_text(AROUND)
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        while not (tmp_path / "nginx.pid").exists():  # written once it listens
            assert nginx.poll() is None
            time.sleep(0.02)
        yield f"https://127.0.0.1:{port}"
        nginx.terminate()


@pytest.mark.thorough
def test_the_documented_proxy_serves_the_site_and_logs_no_link(served, proxy, browser, tmp_path):
    link = served.links["ada"].replace(served.url, proxy)
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(link, wait_until="commit")
        page.wait_for_selector("header.site")
        assert page.url == f"{proxy}/"
        [cookie] = context.cookies()
        assert cookie["name"].startswith("__Host-") and cookie["secure"] and cookie["httpOnly"]
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_selector("#link")
        assert not context.cookies()

    with Client(proxy) as ada:
        ada.verify = tmp_path / "site.pem"
        ada.headers["Origin"] = proxy
        ada.sign_in(link)
        upload = "/assignments/week1/attempts"
        taken = ada.submit(upload, files={"files": ("data.bin", bytes(2_000_000))})
        assert taken.ok and taken.url.startswith(proxy)
        assert "max-age" in taken.headers["strict-transport-security"]
        for _ in range(8):  # the refusal comes while nginx is still sending, which is a race
            refused = ada.submit(upload, files={"files": ("data.bin", bytes(40_000_000))})
            assert (refused.status_code, "Nothing was saved." in refused.text) == (413, True)

    logs = (tmp_path / "access.log").read_text() + (tmp_path / "error.log").read_text()
    assert "POST /sign-in" in logs
    assert tokens_in(link)[0] not in logs and cookie["value"] not in logs
