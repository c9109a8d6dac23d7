from solution import app


def test_todos():
    client = app.test_client()
    first = client.post("/todos", json={"title": "milk"})
    assert (first.status_code, first.json) == (201, {"id": 1, "title": "milk"})
    assert client.post("/todos", json={"title": "tea"}).json["id"] == 2
    assert client.get("/todos/1").json == {"id": 1, "title": "milk"}
    assert client.get("/todos/2").json == {"id": 2, "title": "tea"}
    assert client.get("/todos/0").status_code == 404
    assert client.get("/todos/3").status_code == 404


def test_no_title():
    client = app.test_client()
    assert client.post("/todos", json={}).status_code == 400
    assert client.post("/todos", json={"title": ""}).status_code == 400
