/* Payloads against the layouts of manifests. */
#include "analysis/events/events.h"
#include "schema/loaders.h"
#include "support/manifests.h"
#include "support/test.h"
#include "synthetic/payload.h"
#include "synthetic/seeds.h"

#include <stdio.h>

#define MAPS                                                                                       \
    "<maps><valueMap name='V'><map value='1' message='One '/><map value='-1' message='Minus'/>"    \
    "</valueMap><bitMap name='B'><map value='0x1' message='Read'/>"                                \
    "<map value='0x2' message='Write'/></bitMap></maps>"

#define DOCUMENT(attributes, fields) MANIFEST(MAPS EVENT(1, 0, attributes, fields), "")

/* "fields|message|payload|error", without the parts that the event lacks. */
static void check(const char *expected, const char *document, unsigned bits, el_show show,
                  syn_values values) {
    el_providers providers = {0};
    el_load load = {.name = "test.man", .providers = &providers};
    syn_keep_seed(el_bytes_of_text(document));
    assert_ok(el_load_manifest(&load, el_bytes_of_text(document), &error));
    el_text packed = {0};
    syn_pack_values(NULL, &packed, bits, values);
    /* An exact copy lets a sanitizer see a read past the end. */
    void *payload = malloc(EL_MAX(packed.size, 1));
    assert_non_null(payload);
    memcpy(payload, el_text_string(&packed), packed.size);
    el_decoder *decoder = el_decoder_new();
    el_decoder_start(decoder, providers.items[0]->schemas, el_bytes_of(payload, packed.size),
                     bits / 8);
    el_text text = {0};
    for (etwl_event_part part = ETWL_PART_FIELDS; part <= ETWL_PART_ERROR; part++)
        if (el_event_add_part(decoder, part, show, &text))
            el_text_add_char(&text, '|');
    text.size--;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '"')
            text.data[i] = '\'';
    assert_string_equal(el_text_string(&text), expected);
    el_text_free(&text);
    el_text_free(&packed);
    el_decoder_free(decoder);
    free(payload);
    el_providers_free(&providers);
}

#define decodes(expected, fields, ...)                                                             \
    check(expected, DOCUMENT("", fields), 64, EL_SHOW_NAMES, SYN_VALUES(__VA_ARGS__))
#define says(expected, message, fields, ...)                                                       \
    check(expected, DOCUMENT("message='" message "'", fields), 64, EL_SHOW_NAMES,                  \
          SYN_VALUES(__VA_ARGS__))
#define OUT(name, in_type, out_type) DATA_WITH(name, in_type, "outType='win:" #out_type "'")

TEST(last_string_ends_with_the_payload) {
    decodes("{'a':1,'s':'abc'}", DATA(a, UInt8) DATA(s, UnicodeString), "bW", 1, "abc");
    decodes("{'s':'abc'}", DATA(s, AnsiString) DATA(t, AnsiString), "S", "abc");
    decodes("{'s':'a'}", DATA(s, UnicodeString), "Wb", "a", 'b');
}

TEST(short_payload_keeps_earlier_fields) {
    decodes("{'a':7}", DATA(a, UInt32) DATA(b, UInt32) DATA(s, UnicodeString), "i", 7);
    decodes("{'a':7}|0900|b: the payload ends inside this field", DATA(a, UInt32) DATA(b, UInt32),
            "ih", 7, 9);
    decodes("{}", DATA(a, UInt32), "");
}

TEST(long_payload_keeps_its_tail) {
    decodes("{'a':7}|ff00", DATA(a, UInt32), "ih", 7, 255);
}

TEST(sids_leave_later_fields_in_place) {
    decodes("{'u':'S-1-5-21-4294967295','a':9}", DATA(u, SID) DATA(a, UInt8), "xiib",
            SYN_RAW("\1\2\0\0\0\0\0\5"), 21, UINT32_MAX, 9);
    decodes("{'u':null,'a':9}", DATA(u, WbemSID) DATA(a, UInt8), "ib", 0, 9);
    decodes("{'u':'S-1-5-18','a':9}", DATA(u, WbemSID) DATA(a, UInt8), "ppxib", 0x1000, 0,
            SYN_RAW("\1\1\0\0\0\0\0\5"), 18, 9);
    decodes("{}|01ff|u: not a SID", DATA(u, SID), "bb", 1, 255);
}

TEST(counts_and_lengths_leave_later_fields_in_place) {
    decodes("{'n':2,'s':'hi','b':'0102','v':[3,4],'f':[5,6,7],'z':8}",
            DATA(n, UInt16) DATA_WITH(s, UnicodeString, "length='n'")
                DATA_WITH(b, Binary, "length='n'") DATA_WITH(v, UInt32, "count='n'")
                    DATA_WITH(f, UInt8, "count='3'") DATA(z, UInt8),
            "hW bb ii bbb b", 2, "hi", 1, 2, 3, 4, 5, 6, 7, 8);
    decodes("{'n':0,'v':[],'s':''}",
            DATA(n, UInt8) DATA_WITH(v, UInt32, "count='n'") DATA_WITH(s, AnsiString, "length='n'"),
            "b", 0);
    decodes("{'s':'ab','z':1}", DATA_WITH(s, AnsiString, "length='4'") DATA(z, UInt8), "xb",
            SYN_RAW("ab\0c"), 1);
}

TEST(nested_structs_read_their_own_counts) {
    decodes("{'n':2,'o':[{'m':1,'i':[{'s':'a','v':[1,2]}]},{'m':0,'i':[]}],'z':9}",
            DATA(n, UInt8)
                STRUCT(o, "count='n'",
                       DATA(m, UInt8) STRUCT(i, "count='m'",
                                             DATA(s, AnsiString) DATA_WITH(v, UInt8, "count='n'")))
                    DATA(z, UInt32),
            "b bsbb b i", 2, 1, "a", 1, 2, 0, 9);
}

TEST(count_beyond_the_payload_is_marked) {
    decodes("{'n':18446744073709551615}|01|v: its count or length is larger than the payload",
            DATA(n, UInt64) DATA_WITH(v, UInt64, "count='n'"), "qb", UINT64_MAX, 1);
    decodes("{'n':3}|v: its count or length is larger than the payload",
            DATA(n, UInt8) DATA_WITH(v, AnsiString, "count='n'"), "b", 3);
    decodes("{}|090061|s: its count or length is larger than the payload",
            DATA(s, CountedAnsiString), "hS", 9, "a");
}

TEST(empty_elements_cannot_multiply) {
    decodes("{'n':4000000000}|a: its count or length is larger than the payload",
            DATA(n, UInt32) STRUCT(a, "count='n'", STRUCT(b, "count='n'", "")), "i", 4000000000u);
}

TEST(pointers_follow_the_record) {
    const char *document = DOCUMENT("", DATA(p, Pointer) DATA(a, UInt8));
    check("{'p':'0x80000000','a':1}", document, 32, EL_SHOW_NAMES, SYN_VALUES("pb", 1u << 31, 1));
    check("{'p':'0x80000000','a':1}", document, 64, EL_SHOW_NAMES, SYN_VALUES("pb", 1u << 31, 1));
}

TEST(strings_come_out_as_valid_utf8) {
    decodes("{'s':'\xEF\xBF\xBD"
            "a'}",
            DATA(s, UnicodeString), "hw", 0xD800, "a");
    decodes("{'s':'\xC3\xA9\xE2\x82\xAC'}", DATA(s, AnsiString), "s", "\xE9\x80");
    decodes("{'s':'a\\u0000\\\\\\n'}", DATA(s, CountedAnsiString), "hx", 5, SYN_RAW("a\0\\\n\0"));
}

/* Strings are copied several units at a time, and the last step overlaps the one before it. */
TEST(an_escape_may_be_anywhere_in_a_string_of_any_length) {
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyz";
    static const char *const SPELLINGS[][2] = {
        {"-", "-"}, {"\\", "\\\\"}, {"\n", "\\n"}, {"\xC5\x81", "\xC5\x81"}};
    for (int length = 0; length < (int)sizeof LETTERS; length++) {
        for (int i = 0; i < (length + 1) * (int)EL_COUNT(SPELLINGS); i++) {
            const char *const *spelling = SPELLINGS[i / (length + 1)];
            int at = i % (length + 1);
            char logged[64];
            char expected[64];
            snprintf(logged, sizeof logged, "%.*s%s%.*s", at, LETTERS, spelling[0], length - at,
                     LETTERS + at);
            snprintf(expected, sizeof expected, "{'s':'%.*s%s%.*s'}", at, LETTERS, spelling[1],
                     length - at, LETTERS + at);
            decodes(expected, DATA(s, UnicodeString), "W", logged);
        }
    }
}

TEST(out_types_have_their_usual_text) {
    static const el_guid GUID = EL_GUID(0xA, 0xB, 0xC, 0xD, 0xE);
    decodes("{'g':'0000000a-000b-000c-000d-00000000000e'}", DATA(g, GUID), "g", &GUID);
    decodes("{'a':'10.0.0.1','p':443,'s':'0xc0000005','b':true,'c':'A'}",
            OUT(a, UInt32, IPv4) OUT(p, UInt16, Port) OUT(s, Int32, NTSTATUS) OUT(b, UInt8, boolean)
                OUT(c, UInt16, string),
            "iHibh", 0x0100000A, 443, 0xC0000005, 2, 'A');
    decodes("{'a':'2001:db8::1:0:0:1','z':1}", OUT(a, Binary, IPv6) DATA(z, UInt8), "HHHHHHHHb",
            0x2001, 0xDB8, 0, 0, 1, 0, 0, 1, 1);
    decodes("{'a':'[::1%4]:80'}", OUT(a, Binary, SocketAddress), "hHizbi", 23, 80, 0, 15, 1, 4);
    decodes("{'a':'1.2.3.4:80'}", OUT(a, Binary, SocketAddress), "hHiz", 2, 80, 0x04030201, 8);
    decodes("{'a':'0100'}", OUT(a, Binary, SocketAddress), "h", 1);
}

TEST(times_and_floats_that_json_lacks) {
    decodes("{'f':'1970-01-01T00:00:00.0000001Z','g':null}", DATA(f, FILETIME) DATA(g, FILETIME),
            "qq", 116444736000000001, -1);
    decodes("{'s':'2024-02-29T01:02:03.0040000Z','t':null}",
            DATA(s, SYSTEMTIME) DATA(t, SYSTEMTIME), "hhhhhhhhz", 2024, 2, 4, 29, 1, 2, 3, 4, 16);
    decodes("{'f':0.1,'n':'NaN','i':'-Infinity'}", DATA(f, Float) DATA(n, Float) DATA(i, Float),
            "fii", 0.1, 0x7FC00000, 0xFF800000);
}

TEST(maps_name_what_they_can) {
    const char *document = DOCUMENT("", DATA_WITH(v, Int16, "map='V' count='3'")
                                            DATA_WITH(b, UInt8, "map='B' count='3'"));
    check("{'v':['One','Minus',5],'b':['Read|Write','Write|0x8',0]}", document, 64, EL_SHOW_NAMES,
          SYN_VALUES("hhhbbb", 1, -1, 5, 3, 10, 0));
    check("{'v':[1,-1,5],'b':[3,10,0]}", document, 64, EL_SHOW_RAW,
          SYN_VALUES("hhhbbb", 1, -1, 5, 3, 10, 0));
}

TEST(messages_fill_their_inserts) {
    says("{'o':{'x':1},'s':'%1','v':'One'}|%1 is One: 100%\n{'x':1} %4", "%2 is %3: 100%%%n%1 %4 ",
         STRUCT(o, "", DATA(x, UInt8)) DATA(s, AnsiString) DATA_WITH(v, UInt8, "map='V'"), "bsb", 1,
         "%1", 1);
    says("{'a':4294967295,'b':171}|-1 000000ab 0XAB [  171] [171  ] +0171 171!",
         "%1!d! %2!08x! %2!#X! [%2!5u!] [%2!-5ld!] %2!+05d! %2!%0 no more",
         DATA(a, UInt32) DATA(b, UInt32), "ii", -1, 171);
    says("{'v':[1,2]}|are 1, 2", "are %1", DATA_WITH(v, UInt8, "count='2'"), "bb", 1, 2);
    says("{'f':1.25,'s':'x'}|1.250 x", "%1!.3f! %2!d!", DATA(f, Double) DATA(s, AnsiString), "ds",
         1.25, "x");
}

RUN_TESTS(cmocka_unit_test(last_string_ends_with_the_payload),
          cmocka_unit_test(short_payload_keeps_earlier_fields),
          cmocka_unit_test(long_payload_keeps_its_tail),
          cmocka_unit_test(sids_leave_later_fields_in_place),
          cmocka_unit_test(counts_and_lengths_leave_later_fields_in_place),
          cmocka_unit_test(nested_structs_read_their_own_counts),
          cmocka_unit_test(count_beyond_the_payload_is_marked),
          cmocka_unit_test(empty_elements_cannot_multiply),
          cmocka_unit_test(pointers_follow_the_record),
          cmocka_unit_test(strings_come_out_as_valid_utf8),
          cmocka_unit_test(an_escape_may_be_anywhere_in_a_string_of_any_length),
          cmocka_unit_test(out_types_have_their_usual_text),
          cmocka_unit_test(times_and_floats_that_json_lacks),
          cmocka_unit_test(maps_name_what_they_can), cmocka_unit_test(messages_fill_their_inserts))
