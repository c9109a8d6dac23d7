from flask import Flask, abort, request

app = Flask(__name__)


@app.get("/convert")
def convert():
    celsius = request.args.get("c", type=float)
    if celsius is None:
        abort(400)
    return {"f": celsius * 9 / 5 + 32}
