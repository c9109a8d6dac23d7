from flask import Flask, abort, request

app = Flask(__name__)
todos = {}


@app.post("/todos")
def add():
    title = request.get_json().get("title")
    if not title:
        abort(400)
    todo = {"id": len(todos) + 1, "title": title}
    todos[todo["id"]] = todo
    return todo, 201


@app.get("/todos/<int:number>")
def show(number):
    return todos.get(number) or abort(404)
