def test_a_link_signs_in_its_owner_and_leaves_the_address_bar(served, page):
    served.open(page, "ada")
    assert page.url == f"{served.url}/"
    assert "Ada Lovelace" in page.inner_text("header")


def test_staff_and_students_have_their_own_first_page(ada, staff, nobody):
    assert staff.get("/").url.endswith("/staff")
    assert [x.get("/staff").status_code for x in (staff, ada, nobody)] == [200, 404, 401]
