from grader.store.ids import ById


def test_an_id_is_one_entry_in_any_normal_form_and_keeps_its_first_spelling():
    merged = {"Jose\u0301": 1, "ada": 2} | ById({"José": 3})
    assert list(merged.items()) == [("Jose\u0301", 3), ("ada", 2)]
    assert merged["José"] == 3
