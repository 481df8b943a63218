"""The containers, and the records that only Microsoft's tools write."""

import random
import subprocess

import containers
import images
import pytest
import synthetic_pdb as pdb
from containers import words
from synthetic_pdb import SOURCE, Compiland, Pdb

CODE = range(0x1000, 0x1400)


@pytest.mark.parametrize("page_size", [512, 1024, 8192, 32768])
def test_any_page_size(etwlens, app, tmp_path, page_size):
    streams = containers.read_msf(app.pdb.read_bytes())
    (tmp_path / "app.pdb").write_bytes(containers.write_msf(streams, page_size))
    expected = images.lookup(etwlens, app.pdb, CODE)
    assert any(expected.values())
    assert images.lookup(etwlens, tmp_path / "app.pdb", CODE) == expected


def test_a_directory_whose_map_has_several_pages(etwlens, app, tmp_path):
    streams = containers.read_msf(app.pdb.read_bytes()) + [None] * 20_000
    (tmp_path / "app.pdb").write_bytes(containers.write_msf(streams, 512))
    assert images.names(etwlens, tmp_path / "app.pdb", [app.start("entry")]) == ["entry"]


@pytest.mark.parametrize("method", [containers.STORED, containers.ZSTD, containers.DEFLATE])
def test_msfz(etwlens, app, tmp_path, method):
    streams = [*containers.read_msf(app.pdb.read_bytes()), None]
    (tmp_path / "app.pdb").write_bytes(containers.write_msfz(streams, method))
    expected = images.lookup(etwlens, app.pdb, CODE)
    assert images.lookup(etwlens, tmp_path / "app.pdb", CODE) == expected


@pytest.mark.parametrize("part", ["chunk", "stream"])
def test_a_small_msfz_cannot_claim_a_huge_part(etwlens, app, tmp_path, part):
    streams = containers.read_msf(app.pdb.read_bytes())
    method = containers.ZSTD if part == "chunk" else containers.STORED
    data = bytearray(containers.write_msfz(streams, method))
    directory, table = (int.from_bytes(data[at : at + 8], "little") for at in (40, 48))
    at = table + 16 if part == "chunk" else directory + (0 if streams[0] else 4)
    data[at : at + 4] = words(900 << 20)
    (tmp_path / "app.pdb").write_bytes(data)
    command = [etwlens.path, "symbols", "--lookup", tmp_path / "app.pdb", "0x1000"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode > 0
    assert "would unpack to more than 1032 times its size" in result.stderr


@pytest.mark.parametrize("machine", images.TARGETS)
def test_public_symbols_do_not_name_a_static_neighbour(etwlens, tmp_path, machine):
    image = images.build(tmp_path, machine)
    rvas = [image.start(name) + 4 for name in ("undescribed", "helper", "hidden")]
    assert images.names(etwlens, image.pdb, rvas) == ["undescribed", "library::helper", None]


def test_signatures_tell_overloads_apart(etwlens, app):
    rvas = [app.start(name) for name in ("overloaded@@YAHH", "overloaded@@YAHP", "helper", "local")]
    assert images.names(etwlens, app.pdb, rvas, "--signatures") == [
        "int __cdecl overloaded(int)",
        "int __cdecl overloaded(char const *, unsigned int)",
        "int __cdecl library::helper(int)",
        "local",
    ]


def test_a_folded_function_gets_its_own_signature(etwlens, tmp_path):
    code = Compiland("a.obj", [(0, 0x40)])
    code.procedure("second", 0, 0x10)
    code.procedure("unlisted", 0x10, 0x10)
    publics = [(1, at, name) for at in (0, 0x10) for name in ("?first@@YAXH@Z", "?second@@YAXD@Z")]
    path = Pdb([code], publics).save(tmp_path / "a.pdb")
    found = images.names(etwlens, path, [0x1000, 0x1010], "--signatures")
    assert found == ["void __cdecl second(char)", "unlisted"]


def test_a_stripped_pdb(etwlens, tmp_path):
    code = Compiland("a.obj", [(0, 0x40), (0x40, 0x20)], symbols=b"", subsections=b"")
    publics = [(1, 0, "_Sleep@4"), (1, 0x20, "@Fast@8"), (1, 0x30, "?broken@@"), (2, 0, "_data")]
    path = Pdb([code], publics, machine=0x14C).save(tmp_path / "a.pdb")
    rvas = [0xFFF, 0x1000, 0x101F, 0x1020, 0x103F, 0x1040, 0x1060, 0xFFFFFFFF]
    expected = [None, "Sleep", "Sleep", "Fast", "?broken@@", None, None, None]
    assert images.names(etwlens, path, rvas) == expected


def test_separated_code_and_trampolines_belong_to_their_function(etwlens, tmp_path):
    code = Compiland("a.obj", [(0x100, 0x40), (0x4000, 0x20)])
    code.procedure("hot", 0x100, 0x30)
    code.symbols += pdb.separated(0x4000, 0x10, owner=0x100)
    code.lines(0x4000, 0x10, [(0, 77), (8, 0xFEEFEE)])
    linker = Compiland("* Linker *", [(0, 0x10)])
    linker.symbols += pdb.trampoline(5, 5, target=0x100)
    path = Pdb([code, linker], [(1, 0x100, "hot")]).save(tmp_path / "a.pdb")
    assert images.lookup(etwlens, path, [0x5007, 0x5008, 0x5010, 0x1005, 0x1130]) == {
        0x5007: [("hot", SOURCE, 77)],
        0x5008: [("hot", None, None)],
        0x5010: [],
        0x1005: [("hot", None, None)],
        0x1130: [],
    }


def test_omap_with_the_original_sections(etwlens, tmp_path):
    code = Compiland("a.obj", [(0, 0x40)])
    code.procedure("split", 0, 0x40)
    code.lines(0, 0x40, [(0, 10), (0x20, 20)])
    omap = [(0x40000, 0x1020), (0x40020, 0), (0x41000, 0x1000), (0x41020, 0)]
    path = Pdb([code], omap=omap).save(tmp_path / "a.pdb")
    assert images.lookup(etwlens, path, [0x1000, 0x4001F, 0x40020, 0x41001]) == {
        0x1000: [],
        0x4001F: [("split", SOURCE, 20)],
        0x40020: [],
        0x41001: [("split", SOURCE, 10)],
    }


def test_an_inlinee_from_another_compiland(etwlens, tmp_path):
    imported = 0x80000001
    document = Pdb(strings=[SOURCE, "B.OBJ"])
    document.ids = [pdb.string_id("filler")] * 1000 + [
        pdb.string_id("outer::"),
        pdb.record(0x1604, words(1, 0x1000 + 1000)),
        pdb.string_id("inner", substrings=0x1000 + 1001),
        pdb.function_id("far", scope=0x1000 + 1002),
    ]
    caller, owner = Compiland("a.obj", [(0, 0x400)]), Compiland("b.obj", [])
    program = [6, 4, 12, 8, 0x81, 0x00]  # line + 2, then 8 bytes from offset 0x100
    caller.procedure("caller", 0, 0x400, pdb.inline_site(imported, program))
    caller.subsections += pdb.subsection(0xF6, words(1, imported, 0, 50, 1, 0))
    caller.subsections += pdb.subsection(0xF7, words(document.string_offset("B.OBJ"), 2, 8, 9))
    owner.subsections += pdb.subsection(0xF8, words(8, 0x1000, 9, 0x1000 + 1003))
    document.compilands = [caller, owner]
    found = images.lookup(etwlens, document.save(tmp_path / "a.pdb"), [0x10FF, 0x1107, 0x1108])
    assert found[0x1107] == [("outer::inner::far", SOURCE, 52), ("caller", None, None)]
    assert found[0x10FF] == found[0x1108] == [("caller", None, None)]


def test_an_ngen_pdb_has_only_the_sizes_of_its_sections(etwlens, tmp_path):
    publics = [(2, 0x10, "[COLD] System.Lazy`1[T].Get(Int32, Byte[]){shared}")]
    document = Pdb(publics=publics, section_sizes=(0x1001, 0x100), has_section_headers=False)
    path = document.save(tmp_path / "a.ni.pdb")
    found = images.names(etwlens, path, [0x300F, 0x3010, 0x3100])
    assert found == [None, "System.Lazy`1[T].Get", None]
    found = images.names(etwlens, path, [0x3010], "--signatures")
    assert found == ["System.Lazy`1[T].Get(Int32, Byte[])"]


def test_names_are_valid_text(etwlens, tmp_path):
    path = Pdb(publics=[(1, 0, b"caf\xe9"), (1, 8, "x" * 5000)]).save(tmp_path / "a.pdb")
    assert images.names(etwlens, path, [0x1000, 0x1008]) == ["café", "x" * 5000]


def test_only_the_streams_that_an_address_needs_are_read(etwlens, tmp_path):
    first, second = Compiland("a.obj", [(0, 0x10)]), Compiland("b.obj", [(0x10, 0x10)])
    first.procedure("first", 0, 0x10)
    second.procedure("second", 0x10, 0x10)
    streams = Pdb([first, second], [(1, 0, "first")]).streams()
    for unneeded in (2, 4, 6, 7, 12):  # types, ids, publics, global records, b.obj
        streams[unneeded] = b"\xff" * len(streams[unneeded])
    path = tmp_path / "a.pdb"
    path.write_bytes(containers.write_msf(streams))
    assert images.names(etwlens, path, [0x1000]) == ["first"]
    assert "a.pdb: damage" in etwlens("symbols", "--lookup", path, "0x1010", status=1).stderr


@pytest.mark.parametrize("machine", images.TARGETS)
def test_exports_are_approximate(etwlens, tmp_path, machine):
    image = images.build(tmp_path, machine)
    rvas = [hex(image.start("entry") + 4), hex(image.start("helper")), "0x10"]
    rows = etwlens.json("symbols", "--lookup", image.path, *rvas)
    found = [(row["function"], row["approximate"]) for row in rows]
    assert found == [("entry", True), ("library::helper", True), (None, False)]


def test_an_export_without_a_name_is_not_its_neighbour(etwlens, tmp_path):
    image = images.build(tmp_path, link=["/export:undescribed,@9,NONAME"])
    assert images.names(etwlens, image.path, [image.start("undescribed")]) == [None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_ready_to_run_map(etwlens, tmp_path, encoding, newline):
    lines = [
        "FFFFFFFF 00 000102030405060708090A0B0C0D0E0F",
        "00002000 10 System.Int32 Shop.Café::Count(System.String) ",
        "",
        "1000\t2a instance void [Shop] Shop.List`1<A, B>::.ctor()",
    ]
    path = tmp_path / "shop.ni.r2rmap"
    path.write_bytes(newline.join(lines).encode(encoding))
    found = images.names(etwlens, path, [0x1029, 0x102A, 0x2000, 0xFFFFFFFF])
    assert found == ["Shop.List`1<A, B>..ctor", None, "Shop.Café.Count", None]


@pytest.mark.parametrize(
    ("name", "contents", "words_expected"),
    [
        ("a.pdb", b"", "not a PDB"),
        ("a.pdb", b"<html>404</html>", "not a PDB"),
        ("a.pdb", b"Microsoft C/C++ program database 2.00\r\n", "Visual C++ 6"),
        ("a.pdb", containers.MSF + bytes(100), "damage in its header"),
        ("a.pdb", containers.MSFZ + b"\1" + bytes(100), "version of MSFZ"),
        ("a.pdb", containers.write_msf([None, bytes(40), b""]), "holds only types"),
        ("a.dll", b"MZ" + bytes(100), "not a Windows image"),
        ("a.r2rmap", b"1000 name", "RVA size name"),
    ],
    ids=range(8),
)
def test_other_files_are_refused_with_the_reason(etwlens, tmp_path, name, contents, words_expected):
    (tmp_path / name).write_bytes(contents)
    message = etwlens("symbols", "--lookup", tmp_path / name, "0x1000", status=1).stderr
    assert name in message
    assert words_expected in message


@pytest.mark.parametrize("kind", ["image", "msf", "msfz"])
def test_random_damage_gives_a_result_or_an_error(etwlens, app, tmp_path, kind):
    streams = containers.read_msf(app.pdb.read_bytes())
    sound = {
        "image": app.path.read_bytes(),
        "msf": containers.write_msf(streams, 512),
        "msfz": containers.write_msfz(streams, containers.STORED),
    }[kind]
    chance, path, refused = random.Random(3), tmp_path / "damaged", 0
    for _ in range(60):
        data = bytearray(sound)
        # From one byte up: the files differ from run to run, and heavy damage may spoil all.
        for _ in range(1 + (len(data) >> chance.randrange(4, 18))):
            data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
        command = [etwlens.path, "symbols", "--lookup", path, "--signatures", *map(hex, CODE[::16])]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
        if result.returncode:
            assert result.returncode == 1
            assert result.stderr.startswith(f"etwlens: {path}: ")
            refused += 1
    assert 0 < refused < 60


@pytest.mark.parametrize("rva", ["main", "0x", "0x100000000", "1a2b"])
def test_a_wrong_rva_is_wrong_usage(etwlens, app, rva):
    assert "is not an RVA" in etwlens("symbols", "--lookup", app.pdb, rva, status=2).stderr
