"""Files are read as people saved them, and written back the same way."""

import ast
import codecs
import contextlib
import encodings
import pkgutil
import random

import pytest

from maker_checker.basics.errors import InputError, NoFile
from maker_checker.project.encoding import Form, check_encoding, decode, read_prompt, read_text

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


@pytest.mark.parametrize("saved", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_same_text_and_is_kept(saved):
    text, form = decode(saved("Café\ncosts 5 €\n"), "it")
    assert text == "Café\ncosts 5 €\n"
    assert form.encode("Voilà\n“neuf”\n") == saved("Voilà\n“neuf”\n")


@pytest.mark.parametrize(("codec", "text"), [("cp1252", each) for each in WESTERN] + OTHER_SCRIPTS)
def test_a_legacy_encoding_is_detected_and_named_in_one_line(capsys, codec, text):
    read, form = decode(text.encode(codec), "--file a.txt")
    assert (read, form.encode(f"{text}x\n")) == (text, f"{text}x\n".encode(codec))
    [line] = capsys.readouterr().out.splitlines()
    assert "a.txt" in line and form.encoding in line and "--encoding" in line
    assert decode(text.encode(codec), "it", codec)[0] == text
    assert not capsys.readouterr().out


@pytest.mark.parametrize("encoding", ["", "cp1251"])
@pytest.mark.parametrize("data", [b"", b"a\n", b"a\fb\n", b"\x1b[31mred\x1b[0m\n", b"GIF89a is\n"])
def test_ascii_is_utf8(capsys, data, encoding):
    text, form = decode(data, "it", encoding)
    assert form.encode(f"{text}→") == data + "→".encode() and not capsys.readouterr().out


@pytest.mark.parametrize(
    "data", ["¿Qué? ¡Él! Nº 1\n".encode("cp1252"), "café crème\n".encode() + b"th\xe9\n"]
)
def test_a_wrong_guess_is_named_and_changes_no_byte(capsys, data):
    text, form = decode(data, "it")
    assert form.encode(f"x\n{text}") == b"x\n" + data and "--encoding" in capsys.readouterr().out


def test_the_option_is_for_files_that_are_not_unicode():
    for codec in ("utf-8", "utf-16", "koi8-r"):
        assert decode("Привет".encode(codec), "it", "koi8-r")[0] == "Привет"
    assert decode("日本".encode("utf-16-le"), "it", "utf-16")[0] == "日本"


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
def test_a_declaration_is_followed(name, head):
    text = f"{head}\nПривет\n"
    assert decode(text.encode("cp1251"), "it", "koi8-r" * (name == "a.py"), name)[0] == text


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
def test_what_only_looks_like_a_declaration_leaves_utf8_alone(name, head):
    text, form = decode(f"{head}\ncafé\n".encode(), "it", name=name)
    assert form.encode(f"{text}→\n") == f"{head}\ncafé\n→\n".encode()


@pytest.mark.parametrize("head", ["", LATIN, "# coding: utf8\n", "\n# coding=utf-8-unix\n"])
@pytest.mark.parametrize(
    "original",
    [
        None,
        f"{LATIN}x = 'é'\r\n".encode("latin-1"),
        *("x = 'é'\n".encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
    ],
)
def test_python_reads_the_bytes_as_the_text_that_was_approved(original, head):
    form = decode(original, "it", name="a.py")[1] if original else Form(name="a.py")
    module = ast.parse(form.encode(f"{head}x = 'é'\ny = 'ü'\n"))
    assert [line.value.value for line in module.body] == ["é", "ü"]


@pytest.mark.parametrize(
    ("form", "text", "named"),
    [
        (Form(encoding="cp1252"), "a ←\nb → c\n", "'←→'"),
        (Form(encoding="shift_jis"), "¥5\n", "'¥'"),
        (Form(name="a.py"), "# coding: ascii\nx = 'é'\n", "'é'"),
        (Form(name="a.py"), "# coding: klingon\n", "coding line"),
        (Form(name="a.py"), "# coding: utf-16\n", "coding line"),
        (Form(name="a.py"), "# coding: rot13\n", "coding line"),
    ],
)
def test_text_that_cannot_be_saved_goes_back_to_the_maker(form, text, named):
    with pytest.raises(NoFile, match=named) as fault:
        form.encode(text)
    assert "cannot hold" in str(fault.value)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "cp1252"])
def test_lines_that_were_not_edited_keep_their_ends(codec):
    form = decode("é\r\nb\nc\r\nd\re\r\nf".encode(codec), "it")[1]
    assert form.encode("é\nb\nnew\nd\ne\nf") == "é\r\nb\nnew\r\nd\re\r\nf".encode(codec)


def test_a_file_that_is_not_edited_keeps_a_spelling_that_its_codec_would_not_choose():
    text, form = decode(b"\x87\x90\na\n", "it", "cp932")
    assert text.encode("cp932") != form.encode(text) == b"\x87\x90\na\n"


def test_any_edit_of_any_mix_of_line_ends_reads_back():
    chance = random.Random(1)
    for _ in range(500):
        data = "".join(chance.choices(["a", "é", "\f", "\n", "\r", "\r\n"], k=12)).encode()
        text, form = decode(data, "it")
        cut = chance.randrange(len(text))
        edited = text[:cut] + chance.choice(["", "\n", "x\n"]) + text[cut + chance.randrange(3) :]
        assert form.encode(text) == data
        assert decode(form.encode(edited), "it")[0] == edited


@pytest.mark.filterwarnings("ignore")
def test_any_codec_in_a_coding_line_is_read_by_python_or_refused():
    saved = set()
    for codec in pkgutil.iter_modules(encodings.__path__):
        text = f"# coding: {codec.name}\nx = 1\n"
        with contextlib.suppress(InputError):
            assert decode(text.encode(), "--file", "", "a.py")[0] == text
        with contextlib.suppress(NoFile):
            compile(Form(name="a.py").encode(text), "a.py", "exec")
            saved.add(codec.name)
    assert {"latin_1", "gbk"} <= saved and not {"rot_13", "undefined", "utf_16"} & saved


@pytest.mark.parametrize("name", ["klingon", "hex", "rot13", "idna", "a\0"])
def test_only_a_text_codec_is_an_encoding(name):
    assert check_encoding("GBK") == "GBK"
    with pytest.raises(InputError, match="--encoding"):
        check_encoding(name)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (bytes(100), "binary"),
        (codecs.BOM_UTF8 + b"caf\xe9", "Save it as UTF-8"),
        (b"a" * 1_000_001, "size limit of 1 MB"),
        (None, "cannot be read"),
    ],
    ids=["picture", "zeros", "false mark", "large", "missing"],
)
def test_what_is_not_usable_text_is_refused_by_name(tmp_path, data, cause):
    if data:
        (tmp_path / "it").write_bytes(data)
    with pytest.raises(InputError, match=f"--file .*it .*{cause}"):
        read_text(str(tmp_path / "it"), "--file", "latin-1", limit=1_000_000)


def test_a_prompt_is_one_file_with_words_in_it(tmp_path):
    path = tmp_path / "prompt"
    path.write_bytes(" 审查\r\n".encode("gbk"))
    assert read_prompt(str(path), "--checker", "gbk") == "审查"
    path.write_bytes(codecs.BOM_UTF8 + b" \r\n")
    for wrong, cause in [(path, "blank"), (tmp_path, "folder")]:
        with pytest.raises(InputError, match=cause):
            read_prompt(str(wrong), "--checker")
