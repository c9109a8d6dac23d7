"""Files are read as people saved them, and written back the same way."""

import ast
import codecs
import random
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import block

import loop

FORMS = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
}
WESTERN = [
    "café",
    "«\xa0Où l’été a-t-il été créé\xa0?\xa0» À côté…",
    "Größe: 5 m² ± 2 %, 20 °C, „Äpfel“ für 3 €",
    "A informação é útil, não é?",
    "Þú ert óþægilegur",
    "hääyö",
    "“Quoted”—and ‘so’ on… Acme® ©2020 £5 ½",
    "{'ü': 'ue', 'ß': 'ss'}\n# ————————",
]
OTHER_SCRIPTS = [
    ("gbk", "# 计算总和\nx = 1\n"),
    ("gbk", "name,city\n张三,北京\n"),
    ("gbk", "x = '错误'\n"),
    ("big5", "請修正這個錯誤\n"),
    ("cp1251", "Исправь ошибку в total()\n"),
    ("cp1251", "answer = 'да'\n"),
    ("koi8-r", "Привет\n"),
    ("euc-kr", "합계를 구한다\n"),
    ("shift_jis", "テスト\n"),
    ("shift_jis", "NAME = '日本'\n"),
    ("euc-jp", "合計を返す\n"),
    ("iso2022_jp", "合計を返す\n"),
    ("cp1253", "Καλημέρα\n"),
    ("cp1250", "Zażółć gęślą jaźń\n"),
]
LATIN = "# coding: latin-1\n"


@pytest.fixture
def edit(server, capsys):
    """Have a Maker turn a file with these bytes into this text, and say what came of it."""

    def run(data, text, name="a.txt", encoding=""):
        if data is not None:
            Path(name).write_bytes(data)
        server.says(maker=[block(text, "")])
        state = loop.run_loop("t", 1, file=name, encoding=encoding, no_run=True)
        return SimpleNamespace(
            read=state["start"][name],
            saved=Path(name).read_bytes() if Path(name).exists() else None,
            feedback=state["rounds"][0]["checker_feedback"],
            guesses=[line for line in capsys.readouterr().out.splitlines() if "--encoding" in line],
        )

    return run


@pytest.mark.parametrize("saved", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_same_text_and_is_kept(edit, saved):
    file = edit(saved("Café\ncosts 5 €\n"), "Voilà\n“neuf”\n")
    assert (file.read, file.saved) == ("Café\ncosts 5 €\n", saved("Voilà\n“neuf”\n"))


@pytest.mark.parametrize(("codec", "text"), [("cp1252", each) for each in WESTERN] + OTHER_SCRIPTS)
def test_a_legacy_encoding_is_detected_and_named_in_one_line(edit, codec, text):
    file = edit(text.encode(codec), f"{text}x\n")
    assert (file.read, file.saved) == (text, f"{text}x\n".encode(codec))
    assert len(file.guesses) == 1 and "a.txt" in file.guesses[0]


@pytest.mark.parametrize("encoding", ["", "cp1251"])
@pytest.mark.parametrize("data", [b"", b"a\n", b"a\fb\n", b"\x1b[31mred\x1b[0m\n", b"GIF89a is\n"])
def test_ascii_is_utf8(edit, data, encoding):
    file = edit(data, f"{data.decode()}→\n", encoding=encoding)
    assert file.saved == data + "→\n".encode() and not file.guesses


@pytest.mark.parametrize(
    "data", ["¿Qué? ¡Él! Nº 1\n".encode("cp1252"), "café crème\n".encode() + b"th\xe9\n"]
)
def test_a_wrong_guess_is_named_and_changes_no_byte(edit, data):
    file = edit(data, "x\n" + edit(data, "x\n").read)
    assert file.saved == b"x\n" + data and file.guesses


def test_the_option_is_for_files_that_are_not_unicode(edit):
    for codec in ("utf-8", "utf-16", "koi8-r"):
        file = edit("Привет".encode(codec), "x\n", encoding="KOI8-R")
        assert (file.read, file.guesses) == ("Привет", [])
    assert edit("日本".encode("utf-16-le"), "x\n", encoding="utf-16").read == "日本"


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("a.py", "# coding: cp1251"),
        ("a.py", "#!/usr/bin/python\n# -*- coding: cp1251 -*-"),
        ("tool", "#!/bin/sh\n# coding=cp1251"),
        ("a.svg", '<?xml version="1.0" encoding="windows-1251"?>'),
        ("a.html", "<html>\n<head>\n<META charset=windows-1251>"),
        ("a.css", '@charset "windows-1251";'),
    ],
)
def test_a_declaration_is_followed(edit, name, head):
    text = f"{head}\nПривет\n"
    assert edit(text.encode("cp1251"), "x = 1\n", name, "koi8-r" * (name == "a.py")).read == text


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("a.md", "# Notes on encoding: latin-1"),
        ("task.txt", "# coding: latin-1"),
        ("a.py", "x = 1\n# coding: latin-1"),
        ("a.html", '<meta charset="iso-8859-1">'),
        ("a.xml", '<?xml version="1.0" encoding="utf-16"?>'),
    ],
)
def test_what_only_looks_like_a_declaration_leaves_utf8_alone(edit, name, head):
    text = f"{head}\ncafé = '→'\n"
    assert edit(f"{head}\ncafé = ''\n".encode(), text, name).saved == text.encode()


@pytest.mark.parametrize("head", ["", LATIN, "# coding: utf8\n", "\n# coding=utf-8-unix\n"])
@pytest.mark.parametrize(
    "original",
    [
        None,
        f"{LATIN}x = 'é'\r\n".encode("latin-1"),
        *("x = 'é'\n".encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
    ],
)
def test_python_reads_the_bytes_as_the_text_that_was_approved(edit, original, head):
    module = ast.parse(edit(original, f"{head}x = 'é'\ny = 'ü'\n", "a.py").saved)
    assert [line.value.value for line in module.body] == ["é", "ü"]


@pytest.mark.parametrize(
    ("name", "codec", "text", "named"),
    [
        ("a.txt", "cp1252", "a ←\nb → c\n", "'←→'"),
        ("a.txt", "shift_jis", "¥5\n", "'¥'"),
        ("a.py", "utf-8", "# coding: ascii\nx = 'é'\n", "'é'"),
        *(
            ("a.py", "utf-8", f"# coding: {codec}\nx = 1\n", "coding line")
            for codec in ("klingon", "utf-16", "rot13", "undefined", "cp037", "punycode", "hex")
        ),
    ],
)
def test_text_that_cannot_be_saved_goes_back_to_the_maker(edit, name, codec, text, named):
    data = "x = '§'\n".encode(codec)
    file = edit(data, text, name, codec)
    assert file.saved == data and named in file.feedback and "cannot hold" in file.feedback


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "cp1252"])
def test_lines_that_were_not_edited_keep_their_ends(edit, codec):
    file = edit("é\r\nb\nc\r\nd\re\r\nf\r\n".encode(codec), "é\nb\nnew\nd\ne\nf\n")
    assert file.saved == "é\r\nb\nnew\r\nd\re\r\nf\r\n".encode(codec)


def test_a_file_that_is_not_edited_keeps_a_spelling_that_its_codec_would_not_choose(edit):
    data = b"\x87\x90\na\n"
    text = data.decode("cp932")
    assert text.encode("cp932") != edit(data, text, encoding="cp932").saved == data


def test_any_edit_of_any_mix_of_line_ends_reads_back(edit):
    chance = random.Random(1)
    for _ in range(30):
        middle = "".join(chance.choices(["a", "é", "\f", "\n", "\r", "\r\n"], k=12))
        text, cut = middle.replace("\r\n", "\n").replace("\r", "\n"), chance.randrange(8)
        text = text[:cut] + chance.choice(["", "\n", "x\n"]) + text[cut + chance.randrange(3) :]
        saved = edit(f"a{middle}z\n".encode(), f"a{text}z\n").saved
        assert saved.decode().replace("\r\n", "\n").replace("\r", "\n") == f"a{text}z\n"


@pytest.mark.parametrize("name", ["klingon", "hex", "rot13", "idna", "a\0"])
def test_only_a_text_codec_is_an_encoding(server, name):
    with pytest.raises(ValueError, match="--encoding"):
        loop.run_loop("t", encoding=name)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (bytes(100), "binary"),
        (codecs.BOM_UTF8 + b"caf\xe9", "Save it as UTF-8"),
        (b"a" * 1_000_001, "size limit of 1 MB"),
    ],
    ids=["picture", "zeros", "false mark", "large"],
)
def test_what_is_not_usable_text_is_refused_by_name(edit, data, cause):
    with pytest.raises(ValueError, match=f"--file a.txt .*{cause}"):
        edit(data, "x\n", encoding="latin-1")


def test_a_prompt_is_one_file_with_words_in_it(server, tmp_path):
    path = tmp_path / "prompt"
    path.write_bytes(" 审查\r\n".encode("gbk"))
    loop.run_loop("t", maker_prompt=path, encoding="gbk")
    assert server.requests[0]["messages"][0]["content"] == "审查"
    path.write_bytes(codecs.BOM_UTF8 + b" \r\n")
    for wrong, cause in [(path, "blank"), (tmp_path, "folder"), ("absent", "cannot be read")]:
        with pytest.raises(ValueError, match=cause):
            loop.run_loop("t", maker_prompt=wrong)
