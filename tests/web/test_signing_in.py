import pytest


@pytest.mark.thorough
def test_a_link_signs_in_its_owner_and_is_in_no_request_but_a_body(served, page):
    requests, complaints = [], []
    page.on("request", lambda x: requests.append(x))
    page.on("console", lambda x: complaints.append(x.text))
    served.open(page, "ada")
    assert (page.url, complaints) == (f"{served.url}/", [])
    assert "Ada Lovelace" in page.inner_text("header")
    token = served.links["ada"].partition("#")[2]
    for request in requests:
        assert request.url.startswith(served.url)
        assert token not in request.url.partition("#")[0] + request.headers.get("referer", "")

    page.goto(served.links["bob"][:-1], wait_until="commit")
    assert "This link does not work" in page.get_by_role("alert").inner_text()
    page.get_by_label("paste it here").fill(f" <{served.links['bob']}>. ")
    page.keyboard.press("Enter")
    page.get_by_text("Bob Bemer").wait_for()
