/* SipHash-1-3, against published vectors and against OpenSSL's. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "vm/base/siphash.h"

/* The key is the bytes 0 to 15, and a message is the bytes from 0 up. Rust's siphasher crate lists all 64 results. */
static void gives_the_published_results(void **state)
{
    static const struct {
        size_t length;
        uint64_t hash;
    } vectors[] = {
        {0, 0xabac0158050fc4dc}, {1, 0xc9f49bf37d57ca93},  {2, 0x82cb9b024dc7d44d},
        {3, 0x8bf80ab8e7ddf7fb}, {4, 0xcf75576088d38328},  {7, 0xd3927d989bb11140},
        {8, 0x369095118d299a8e}, {15, 0xd320d86d2a519956}, {63, 0x9d199062b7bbb3a8},
    };
    const uint64_t key[2] = {0x0706050403020100, 0x0f0e0d0c0b0a0908};
    uint8_t message[64];
    for (size_t i = 0; i < sizeof message; i++)
        message[i] = (uint8_t)i;
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        assert_int_equal(siphash13(message, vectors[i].length, key), vectors[i].hash);
}

static uint64_t hash_with_openssl(const uint8_t *message, size_t length, const uint64_t key[2])
{
    uint64_t hash = 0;
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_size_t(OSSL_MAC_PARAM_SIZE, &(size_t){sizeof hash}),
        OSSL_PARAM_construct_uint(OSSL_MAC_PARAM_C_ROUNDS, &(unsigned){1}),
        OSSL_PARAM_construct_uint(OSSL_MAC_PARAM_D_ROUNDS, &(unsigned){3}),
        OSSL_PARAM_construct_end(),
    };
    assert_non_null(EVP_Q_mac(NULL, "SIPHASH", NULL, NULL, parameters, key, 2 * sizeof *key, message, length,
                              (uint8_t *)&hash, sizeof hash, NULL));
    return hash;
}

static void fill_at_random(void *bytes, size_t length, unsigned *seed)
{
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)rand_r(seed);
}

/* Each message ends where its allocation does, so that AddressSanitizer sees any read past it. */
static void agrees_with_openssl_at_every_length_and_alignment(void **state)
{
    unsigned seed = 1;
    for (size_t length = 0; length <= 300; length++) {
        for (size_t offset = 1; offset <= 8; offset++) {
            uint64_t key[2];
            uint8_t *memory = malloc(offset + length);
            fill_at_random(key, sizeof key, &seed);
            fill_at_random(memory, offset + length, &seed);
            assert_int_equal(siphash13(memory + offset, length, key), hash_with_openssl(memory + offset, length, key));
            free(memory);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_published_results),
        cmocka_unit_test(agrees_with_openssl_at_every_length_and_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
