/* Arithmetic on Integers of any size. GMP reads the operands in place, through read-only views, and writes to a
 * scratch integer that is then copied into a cell. The GVL guards the scratch integers, so long work,
 * which gives it up, has integers of its own. */
#include <gmp.h>

#include "vm/data/core_classes.h"
#include "vm/data/number.h"
#include "vm/data/string.h"

/* Extensions in Rust read a bignum's sign from its flags, and its digits too unless those say that it has very many. */
enum bignum_flags {
    BIGNUM_POSITIVE = 1 << 13,
    BIGNUM_MANY_DIGITS = 0xf << 14,
};

struct bignum {
    struct header header;
    value klass;
    mp_size_t size; /* The number of limbs, negated for a negative number. */
    mp_limb_t limbs[];
};

struct view {
    mpz_t number;
    mp_limb_t limb;
};

/* GMP aborts when it cannot allocate, so no result may pass 512 MiB. */
#define MAXIMUM_BITS (1L << 32)
/* A scratch integer that grew past this many limbs gives its memory back. */
#define RETAINED_LIMBS 4096
/* Every integer of up to this magnitude is exact as a double. */
#define LARGEST_EXACT_DOUBLE (1L << 53)

/* Products of limbs that take about 0.3 ms, beside which giving up the GVL costs little. */
#define LONG_WORK (1L << 19)

static mpz_t result;
static mpz_t second_result;

__attribute__((constructor)) static void prepare_scratch(void)
{
    mpz_init(result);
    mpz_init(second_result);
}

static struct bignum *bignum_of(value v)
{
    return (struct bignum *)v;
}

static mpz_srcptr view_of(struct view *view, value integer)
{
    mp_size_t size;
    mp_limb_t *limbs;
    if (is_fixnum(integer)) {
        view->limb = labs(fixnum_value(integer));
        limbs = &view->limb;
        size = integer_sign(integer);
    } else {
        limbs = bignum_of(integer)->limbs;
        size = bignum_of(integer)->size;
    }
    *view->number = *(mpz_t)MPZ_ROINIT_N(limbs, size);
    return view->number;
}

#define VIEW(integer) view_of(&(struct view){.limb = 0}, integer)

static value from_limbs(const mp_limb_t *limbs, size_t count, bool negative)
{
    if (count == 0)
        return fixnum(0);
    if (count == 1 && limbs[0] <= (mp_limb_t)FIXNUM_MAX + negative)
        return fixnum(negative ? -(long)limbs[0] : (long)limbs[0]);
    struct bignum *bignum = object_cell_new(TYPE_BIGNUM, SHAPE_INTEGER, sizeof *bignum + count * sizeof *limbs);
    bignum->header.flags |= FLAG_FROZEN | BIGNUM_MANY_DIGITS | (negative ? 0 : BIGNUM_POSITIVE);
    bignum->size = negative ? -(mp_size_t)count : (mp_size_t)count;
    memcpy(bignum->limbs, limbs, count * sizeof *limbs);
    return (value)bignum;
}

static value take(mpz_t scratch)
{
    value integer = from_limbs(scratch->_mp_d, mpz_size(scratch), mpz_sgn(scratch) < 0);
    if (UNLIKELY(scratch->_mp_alloc > RETAINED_LIMBS))
        mpz_realloc2(scratch, 0);
    return integer;
}

static value apply(void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr), value left, value right)
{
    operation(result, VIEW(left), VIEW(right));
    return take(result);
}

/* Operands are immutable, and these pointers into them keep them in place. */
struct job {
    void (*run)(struct job *job);
    void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr);
    mpz_srcptr operands[3];
    unsigned char *digits;
    size_t digit_count;
    int base;
    mpz_ptr result;
    mpz_ptr second_result;
};

static void run_released(void *job)
{
    ((struct job *)job)->run(job);
}

/* Leaves the job's answers in the scratch integers. `work` is a rough count of products of limbs. */
static inline void run_job(struct job job, double work)
{
    job.result = result;
    job.second_result = second_result;
    if (LIKELY(work < LONG_WORK)) {
        job.run(&job);
        return;
    }
    mpz_t own[2];
    job.result = own[0];
    job.second_result = own[1];
    mpz_inits(own[0], own[1], NULL);
    thread_without_gvl_uninterrupted(run_released, &job);
    mpz_swap(result, own[0]);
    mpz_swap(second_result, own[1]);
    mpz_clears(own[0], own[1], NULL);
}

static double limbs_of(value integer)
{
    return is_fixnum(integer) ? 1 : (double)labs(bignum_of(integer)->size);
}

static void run_operation(struct job *job)
{
    job->operation(job->result, job->operands[0], job->operands[1]);
}

static void run_division(struct job *job)
{
    mpz_fdiv_qr(job->result, job->second_result, job->operands[0], job->operands[1]);
}

static void run_power(struct job *job)
{
    mpz_pow_ui(job->result, job->operands[0], mpz_get_ui(job->operands[1]));
}

static void run_power_modulo(struct job *job)
{
    mpz_powm(job->result, job->operands[0], job->operands[1], job->operands[2]);
}

static void run_square_root(struct job *job)
{
    mpz_sqrt(job->result, job->operands[0]);
}

static void run_printing(struct job *job)
{
    mpz_get_str((char *)job->digits, job->base, job->operands[0]);
}

static void run_reading(struct job *job)
{
    mp_size_t room = (mp_size_t)((double)job->digit_count * log2(job->base)) / GMP_LIMB_BITS + 2;
    mp_size_t size = mpn_set_str(mpz_limbs_write(job->result, room), job->digits, job->digit_count, job->base);
    mpz_limbs_finish(job->result, size);
}

/* For operations that take more than linear time. */
static value apply_costly(void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr), value left, value right)
{
    double work = limbs_of(left) * limbs_of(right);
    if (LIKELY(work < LONG_WORK))
        return apply(operation, left, right);
    run_job((struct job){.run = run_operation, .operation = operation, .operands = {VIEW(left), VIEW(right)}}, work);
    return take(result);
}

static void check_size(long bits)
{
    if (bits > MAXIMUM_BITS)
        error_raise(error_no_memory, "failed to allocate memory: an Integer has at most %ld bits", MAXIMUM_BITS);
}

void numeric_raise_zero_division(void)
{
    error_raise(error_zero_division, "divided by 0");
}

static void check_divisor(value divisor)
{
    if (divisor == fixnum(0))
        numeric_raise_zero_division();
}

value integer_from_long(long number)
{
    if (LIKELY(fits_fixnum(number)))
        return fixnum(number);
    mp_limb_t limb = number < 0 ? -(mp_limb_t)number : (mp_limb_t)number;
    return from_limbs(&limb, 1, number < 0);
}

value integer_from_unsigned(uint64_t number)
{
    mp_limb_t limb = number;
    return from_limbs(&limb, 1, false);
}

value integer_from_double(double number)
{
    if (LIKELY(fabs(number) < 0x1p62))
        return fixnum((long)number);
    float_check_finite(number);
    mpz_set_d(result, number);
    return take(result);
}

value integer_from_words(const uint32_t *words, size_t count, bool negative)
{
    check_size((long)count * 32);
    mpz_import(result, count, -1, sizeof *words, 0, 0, words);
    if (negative)
        mpz_neg(result, result);
    return take(result);
}

value integer_from_digits(const unsigned char *digits, size_t count, int base, bool negative)
{
    while (count > 0 && *digits == 0) {
        digits++;
        count--;
    }
    if (count == 0)
        return fixnum(0);
    long bits = (long)((double)count * log2(base));
    check_size(bits);
    double limbs = (double)bits / GMP_LIMB_BITS;
    run_job((struct job){.run = run_reading, .digits = (unsigned char *)digits, .digit_count = count, .base = base},
            limbs * limbs);
    if (negative)
        mpz_neg(result, result);
    return take(result);
}

uint64_t integer_low_bits(value integer)
{
    if (is_fixnum(integer))
        return fixnum_value(integer);
    return bignum_of(integer)->size < 0 ? -bignum_of(integer)->limbs[0] : bignum_of(integer)->limbs[0];
}

uint32_t integer_word(value integer, long index)
{
    return mpz_getlimbn(VIEW(integer), index / 2) >> (index % 2 * 32);
}

int integer_sign(value integer)
{
    long number = is_fixnum(integer) ? fixnum_value(integer) : bignum_of(integer)->size;
    return (number > 0) - (number < 0);
}

long integer_magnitude_bits(value integer)
{
    if (!is_fixnum(integer))
        return (long)mpz_sizeinbase(VIEW(integer), 2);
    return integer == fixnum(0) ? 0 : 64 - __builtin_clzl(labs(fixnum_value(integer)));
}

/* Rounds (number + a little, if inexact) * 2^exponent. The top 64 bits, with the lowest one set if anything was cut
 * off, round just as the whole would. A subnormal result keeps fewer, so that it is not rounded twice. */
static double round_to_double(mpz_srcptr number, bool inexact, long exponent)
{
    const long subnormal_guard_bit = -1076;
    long dropped = (long)mpz_sizeinbase(number, 2) - 64;
    if (dropped < subnormal_guard_bit - exponent)
        dropped = subnormal_guard_bit - exponent;
    if (dropped < 0)
        dropped = 0;
    uint64_t top = mpz_getlimbn(number, dropped / 64) >> (dropped % 64);
    if (dropped % 64)
        top |= mpz_getlimbn(number, dropped / 64 + 1) << (64 - dropped % 64);
    top |= inexact || mpz_scan1(number, 0) < (mp_bitcnt_t)dropped;
    return (double)(mpz_sgn(number) * scalblnl((long double)top, exponent + dropped));
}

double integer_to_double(value integer)
{
    return is_fixnum(integer) ? (double)fixnum_value(integer) : round_to_double(VIEW(integer), false, 0);
}

static bool is_exact_as_double(value integer)
{
    return is_fixnum(integer) && labs(fixnum_value(integer)) <= LARGEST_EXACT_DOUBLE;
}

double integer_ratio_to_double(value numerator, value denominator)
{
    if (numerator == fixnum(0) || denominator == fixnum(0))
        return (double)integer_sign(numerator) / integer_sign(denominator);
    if (is_exact_as_double(numerator) && is_exact_as_double(denominator))
        return (double)fixnum_value(numerator) / (double)fixnum_value(denominator);
    long shift = 66 + integer_magnitude_bits(denominator) - integer_magnitude_bits(numerator);
    if (shift < 0)
        shift = 0;
    mpz_mul_2exp(result, VIEW(numerator), shift);
    mpz_tdiv_qr(result, second_result, result, VIEW(denominator));
    return round_to_double(result, mpz_sgn(second_result) != 0, -shift);
}

static value fixnum_to_string(long number, int base)
{
    char buffer[66];
    char *end = buffer + sizeof buffer;
    char *cursor = end;
    unsigned long magnitude = labs(number);
    if (base == 10) {
        do {
            *--cursor = (char)('0' + magnitude % 10);
        } while (magnitude /= 10);
    } else {
        do {
            *--cursor = "0123456789abcdefghijklmnopqrstuvwxyz"[magnitude % base];
        } while (magnitude /= base);
    }
    if (number < 0)
        *--cursor = '-';
    return ascii_string(cursor, end);
}

value integer_to_string(value integer, int base)
{
    if (base < 2 || base > 36)
        error_raise(error_argument, "invalid radix %d", base);
    if (is_fixnum(integer))
        return fixnum_to_string(fixnum_value(integer), base);
    value string = string_new(NULL, (long)mpz_sizeinbase(VIEW(integer), base) + 2, ENCODING_US_ASCII);
    unsigned char *digits = (unsigned char *)string_bytes(string);
    run_job((struct job){.run = run_printing, .operands = {VIEW(integer)}, .digits = digits, .base = base},
            limbs_of(integer) * limbs_of(integer));
    string_set_length(string, (long)strlen(string_bytes(string)));
    return string;
}

value integer_add(value left, value right)
{
    if (is_fixnum(left & right))
        return integer_from_long(fixnum_value(left) + fixnum_value(right));
    return apply(mpz_add, left, right);
}

value integer_subtract(value left, value right)
{
    if (is_fixnum(left & right))
        return integer_from_long(fixnum_value(left) - fixnum_value(right));
    return apply(mpz_sub, left, right);
}

value integer_negate(value integer)
{
    return integer_subtract(fixnum(0), integer);
}

value integer_absolute(value integer)
{
    return integer_sign(integer) < 0 ? integer_negate(integer) : integer;
}

value integer_multiply(value left, value right)
{
    if (is_fixnum(left & right)) {
        __int128 product = (__int128)fixnum_value(left) * fixnum_value(right);
        unsigned __int128 magnitude = product < 0 ? -product : product;
        mp_limb_t limbs[] = {(mp_limb_t)magnitude, (mp_limb_t)(magnitude >> 64)};
        return from_limbs(limbs, limbs[1] ? 2 : 1, product < 0);
    }
    check_size((long)(mpz_size(VIEW(left)) + mpz_size(VIEW(right))) * GMP_LIMB_BITS);
    return apply_costly(mpz_mul, left, right);
}

void integer_divide_with_modulo(value left, value right, value *quotient, value *modulo)
{
    check_divisor(right);
    if (is_fixnum(left & right)) {
        long divisor = fixnum_value(right);
        long whole = fixnum_value(left) / divisor;
        long rest = fixnum_value(left) % divisor;
        bool overshot = rest != 0 && (rest ^ divisor) < 0;
        *quotient = integer_from_long(whole - overshot);
        *modulo = fixnum(overshot ? rest + divisor : rest);
        return;
    }
    run_job((struct job){.run = run_division, .operands = {VIEW(left), VIEW(right)}}, limbs_of(left) * limbs_of(right));
    *quotient = take(result);
    *modulo = take(second_result);
}

value integer_divide(value left, value right)
{
    /* Reducing a fraction usually divides by one. */
    if (right == fixnum(1))
        return left;
    check_divisor(right);
    if (!is_fixnum(left & right))
        return apply_costly(mpz_fdiv_q, left, right);
    value quotient, modulo;
    integer_divide_with_modulo(left, right, &quotient, &modulo);
    return quotient;
}

value integer_modulo(value left, value right)
{
    check_divisor(right);
    if (!is_fixnum(left & right))
        return apply_costly(mpz_fdiv_r, left, right);
    value quotient, modulo;
    integer_divide_with_modulo(left, right, &quotient, &modulo);
    return modulo;
}

value integer_remainder(value left, value right)
{
    check_divisor(right);
    if (is_fixnum(left & right))
        return fixnum(fixnum_value(left) % fixnum_value(right));
    return apply_costly(mpz_tdiv_r, left, right);
}

value integer_gcd(value left, value right)
{
    if (!is_fixnum(left & right) || left == fixnum(0) || right == fixnum(0))
        return apply_costly(mpz_gcd, left, right);
    mp_limb_t limb = labs(fixnum_value(left));
    return integer_from_unsigned(mpn_gcd_1(&limb, 1, labs(fixnum_value(right))));
}

value integer_power(value base, value exponent)
{
    if (exponent == fixnum(0))
        return fixnum(1);
    long bits = integer_magnitude_bits(base);
    if (bits <= 1)
        return integer_bit(exponent, 0) ? base : integer_absolute(base);
    if (!is_fixnum(exponent) || fixnum_value(exponent) > MAXIMUM_BITS / bits)
        error_raise(error_argument, "exponent is too large");
    if (bits * fixnum_value(exponent) < 63) {
        long power = 1;
        for (long remaining = fixnum_value(exponent); remaining > 0; remaining--)
            power *= fixnum_value(base);
        return fixnum(power);
    }
    double limbs = (double)(bits * fixnum_value(exponent)) / GMP_LIMB_BITS;
    run_job((struct job){.run = run_power, .operands = {VIEW(base), VIEW(exponent)}}, limbs * limbs / 4);
    return take(result);
}

static uint64_t word_power_modulo(uint64_t base, uint64_t exponent, uint64_t modulus)
{
    uint64_t power = 1 % modulus;
    for (; exponent > 0; exponent >>= 1, base = (unsigned __int128)base * base % modulus)
        power = exponent & 1 ? (unsigned __int128)power * base % modulus : power;
    return power;
}

value integer_power_modulo(value base, value exponent, value modulus)
{
    check_divisor(modulus);
    if (is_fixnum(base & exponent & modulus) && fixnum_value(base) >= 0 && fixnum_value(modulus) > 0)
        return fixnum((long)word_power_modulo(fixnum_value(base), fixnum_value(exponent), fixnum_value(modulus)));
    double work = limbs_of(modulus) * (limbs_of(base) + limbs_of(modulus) * (double)integer_magnitude_bits(exponent));
    run_job((struct job){.run = run_power_modulo, .operands = {VIEW(base), VIEW(exponent), VIEW(modulus)}}, work);
    return integer_modulo(take(result), modulus);
}

value integer_square_root(value integer)
{
    /* Below this, a double's rounding cannot carry the root across a whole number. */
    if (is_fixnum(integer) && fixnum_value(integer) < 1L << 52)
        return fixnum((long)sqrt((double)fixnum_value(integer)));
    run_job((struct job){.run = run_square_root, .operands = {VIEW(integer)}},
            limbs_of(integer) * limbs_of(integer) / 4);
    return take(result);
}

value integer_and(value left, value right)
{
    return is_fixnum(left & right) ? left & right : apply(mpz_and, left, right);
}

value integer_or(value left, value right)
{
    return is_fixnum(left & right) ? left | right : apply(mpz_ior, left, right);
}

value integer_xor(value left, value right)
{
    return is_fixnum(left & right) ? (left ^ right) | 1 : apply(mpz_xor, left, right);
}

value integer_shift(value integer, long left_by)
{
    if (is_fixnum(integer)) {
        long number = fixnum_value(integer);
        if (left_by <= 0 || number == 0)
            return fixnum(number >> (left_by < -63 || left_by > 0 ? 63 : -left_by));
        if (left_by < __builtin_clrsbl(number))
            return fixnum((long)((unsigned long)number << left_by));
    }
    if (left_by > 0) {
        if (left_by >= MAXIMUM_BITS - integer_magnitude_bits(integer))
            error_raise(error_range, "shift width too big");
        mpz_mul_2exp(result, VIEW(integer), left_by);
    } else {
        mpz_fdiv_q_2exp(result, VIEW(integer), -(mp_bitcnt_t)left_by);
    }
    return take(result);
}

bool integer_bit(value integer, unsigned long index)
{
    if (is_fixnum(integer))
        return (fixnum_value(integer) >> (index > 63 ? 63 : index)) & 1;
    return mpz_tstbit(VIEW(integer), index);
}

int integer_compare(value left, value right)
{
    if (is_fixnum(left & right))
        return ((long)left > (long)right) - ((long)left < (long)right);
    int order = mpz_cmp(VIEW(left), VIEW(right));
    return (order > 0) - (order < 0);
}

int integer_compare_double(value integer, double number)
{
    if (isnan(number))
        return UNORDERED;
    if (is_exact_as_double(integer)) {
        double exact = (double)fixnum_value(integer);
        return (exact > number) - (exact < number);
    }
    int order = mpz_cmp_d(VIEW(integer), number);
    return (order > 0) - (order < 0);
}

uint64_t bignum_hash(value bignum)
{
    mp_size_t size = bignum_of(bignum)->size;
    return keyed_hash_bytes(bignum_of(bignum)->limbs, labs(size) * sizeof(mp_limb_t)) + (size < 0);
}

void float_check_finite(double number)
{
    if (!isfinite(number))
        error_raise(error_float_domain, "%V", float_to_string(number));
}
