/* Replays the regexp fuzzer's corpus. The target aborts on a finding. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void replays_the_corpus(void **state)
{
    glob_t found;
    assert_int_equal(glob("tests/fuzz/regexp_corpus/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        uint8_t input[4096];
        FILE *file = fopen(found.gl_pathv[i], "rb");
        assert_non_null(file);
        size_t size = fread(input, 1, sizeof input, file);
        fclose(file);
        assert_int_equal(LLVMFuzzerTestOneInput(input, size), 0);
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(replays_the_corpus)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
