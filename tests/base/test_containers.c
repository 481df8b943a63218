#include "support/test.h"

#include "base/interner.h"
#include "base/map.h"

#include <stdio.h>

typedef struct entry {
    uint64_t key;
    uint64_t value;
} entry;

TEST(map_agrees_with_an_array_under_random_changes) {
    enum { KEYS = 500 };
    uint64_t expected[KEYS] = {0};
    uint64_t seed = 1;
    el_map map = EL_MAP(entry, key);
    for (uint64_t step = 1; step < 50000; step++) {
        uint64_t key = test_random(&seed) % KEYS;
        entry *found = el_map_find(&map, &key);
        assert_int_equal(found ? found->value : 0, expected[key]);
        if (found && test_random(&seed) % 2) {
            el_map_remove(&map, found);
            expected[key] = 0;
        } else {
            bool added;
            entry *inserted = el_map_insert(&map, &key, &added);
            assert_int_equal(added, !found);
            inserted->value = expected[key] = step;
        }
    }
    el_map_free(&map);
}

TEST(keys_inserted_at_once_take_the_places_that_they_would_one_by_one) {
    uint64_t seed = 1;
    el_map together = EL_MAP(entry, key);
    el_map singly = EL_MAP(entry, key);
    for (size_t count = 0; count <= EL_MAP_MOST_AT_ONCE; count++) {
        entry keys[EL_MAP_MOST_AT_ONCE] = {0};
        uint32_t positions[EL_MAP_MOST_AT_ONCE];
        for (size_t i = 0; i < count; i++)
            keys[i].key = test_random(&seed) % (10 * count);
        assert_true(el_map_insert_many(&together, keys, sizeof *keys, count, positions));
        for (size_t i = 0; i < count; i++)
            assert_int_equal(positions[i],
                             el_map_position(&singly, el_map_insert(&singly, &keys[i].key, NULL)));
    }
    assert_int_equal(together.count, singly.count);
    el_map_free(&together);
    el_map_free(&singly);
}

TEST(interner_numbers_texts_in_order_and_never_moves_them) {
    el_interner interner = {0};
    const char *first = el_intern_text(&interner, "");
    for (int round = 0; round < 2; round++) {
        for (unsigned i = 1; i < 5000; i++) {
            char text[64];
            snprintf(text, sizeof text, "%0*u", (int)(i % 50), i);
            assert_int_equal(el_intern(&interner, el_bytes_of_text(text)), i);
            assert_string_equal(el_interned_text(&interner, i), text);
        }
    }
    assert_ptr_equal(el_intern_text(&interner, ""), first);
    assert_int_equal(el_interner_find(&interner, el_bytes_of_text("absent")), EL_NOT_FOUND);
    el_interner_free(&interner);
}

TEST(reader_fails_for_good_past_the_end) {
    el_reader reader = el_reader_of(el_bytes_of("\x01\x02\x03", 3));
    assert_int_equal(el_read_u16(&reader), 0x0201);
    assert_false(reader.failed);
    assert_int_equal(el_read_u16(&reader), 0);
    el_reader_seek(&reader, 0);
    assert_int_equal(el_read_u8(&reader), 0);
    assert_true(reader.failed);
}

TEST(strings_end_at_their_terminator_or_with_the_input) {
    el_reader reader = el_reader_of(el_bytes_of("a\0\0\1c\0d\0e\0\0\0f\0g\0", 16));
    assert_int_equal(el_read_utf16(&reader).size, 10);
    assert_int_equal(el_read_utf16(&reader).size, 4);
    assert_int_equal(el_read_string(&reader).size, 0);
    assert_false(reader.failed);
}

RUN_TESTS(cmocka_unit_test(map_agrees_with_an_array_under_random_changes),
          cmocka_unit_test(keys_inserted_at_once_take_the_places_that_they_would_one_by_one),
          cmocka_unit_test(interner_numbers_texts_in_order_and_never_moves_them),
          cmocka_unit_test(reader_fails_for_good_past_the_end),
          cmocka_unit_test(strings_end_at_their_terminator_or_with_the_input))
