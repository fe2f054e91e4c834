/* The pacer decides when to collect, and for how long. It tries to keep each pause under
 * gc_settings.pause_target_ns, while collecting fast enough that the heap stays close to the size of what is live.
 * It controls three quantities.
 *
 * 1. The young limit: how much may be allocated between two minor collections. A minor collection cannot be cut
 * short, so the limit is kept small enough for the worst case to fit the target. See pace_end_minor.
 *
 * 2. The old limit: the size of the old generation at which a major collection starts. More room means fewer major
 * collections but a larger heap. See pace_end_major.
 *
 * 3. The debt: how much marking or sweeping the program owes. A major collection runs in short pauses called slices.
 * Each byte allocated meanwhile adds to the debt, and slices pay it off, so the collection keeps pace with the
 * program however fast that allocates. Debt is in units of work, of which reading a word costs one (see heap.h).
 *
 * There is no collector thread. The pacer runs when an allocator needs a new run of slots, when a large cell is
 * allocated, when the embedder polls, and when the embedder says that it is idle.
 *
 * Large vectors, which are the buffers of big arrays and hashes, get rules of their own. A loop such as `huge + [1]`
 * makes a stream of them, each of which takes longer to fill than a slice lasts, and would outrun slices of the
 * usual length. */
#include "gc/heap.h"

enum {
    /* The young limit */

    /* Tracing takes up to a nanosecond a byte when every young cell survives, so this ratio makes the worst minor
     * collection fit the target. The default target of 500 microseconds allows 500 KB. */
    YOUNG_BYTES_PER_TARGET_NS = 1,
    /* When the unprotected cells alone take longer than the target, no limit can meet it, and the aim is to trace them
     * less often. A program allocates at most two or three bytes a nanosecond, so this leaves it most of the time. */
    YOUNG_BYTES_PER_OVERRUN_NS = 8,
    /* Every minor collection scans the roots, and shrinking the limit cannot make that cheaper. This floor keeps a
     * program with many roots from collecting all the time. */
    SMALLEST_YOUNG_LIMIT = 64 << 10,
    /* This caps the memory that a very long target can spend on young garbage. */
    LARGEST_YOUNG_LIMIT = 32 << 20,

    /* The old limit */

    /* The old generation may always grow by a minimum amount, gc_heap.least_growth, or a small heap would be marked
     * over and over. That minimum adapts between these two bounds. The upper one is the most memory that is spent to
     * save marking time. */
    SMALLEST_OLD_GROWTH = 4 << 20,
    LARGEST_LEAST_GROWTH = 32 << 20,
    /* The minimum doubles while slices take over 1/8 of the processor time, and halves while they take under 1/32.
     * One step changes their share by about a factor of two, so a gap of four keeps it from oscillating. */
    COSTLY_FRACTION = 8,
    CHEAP_FRACTION = 32,
    /* Marking costs time for each cell rather than each byte, so the growth allowed is this many bytes for each
     * marked cell. Cells that average 128 bytes or less earn the most, half of the live bytes. Those of 512 bytes or
     * more are cheap to mark for their size, and earn the least, an eighth. */
    GROWTH_PER_MARKED_CELL = 64,

    /* The debt */

    /* A slice is due at this much debt. That is some 80 microseconds of marking: long enough to be worth starting a
     * pause, and well within the default target. Each byte allocated adds at least one unit, and a unit marks one to
     * four bytes of cells. */
    SLICE_WORK = 32 << 10,
    /* A cell that is promoted during a major collection survives that collection even if it dies at once. To limit
     * such floating garbage, a promoted byte adds this many more units, which ends the collection up to six times
     * sooner. */
    DEBT_PER_PROMOTED_BYTE = 5,

    /* Large buffers and vectors */

    /* Filling a buffer takes at least a nanosecond for every so many bytes. A slice just before that may be longer
     * by the same time, which at most doubles a wait that the program was about to have anyway. */
    FILLED_BYTES_PER_NS = 8,
    /* A vector must also be marked, at up to half a nanosecond a byte. A pause before one that is filled at once may
     * take twice that, so that marking gains on a stream of them. */
    NS_PER_VECTOR_BYTE = 1,
    /* Before such a vector, a minor collection may go ahead with this many vectors' worth of dirty cards unrefined
     * (see cards.c). It is one more than STREAM_VECTORS, so that a plain stream needs no refining. */
    UNREFINED_VECTORS = 4,
    /* A stream has about this many vectors that are not yet known to be dead, so that many are worth keeping pages
     * for. */
    STREAM_VECTORS = 3,
    /* Each minor collection gives up one part in this many of those pages. They outlast the gaps within a stream,
     * and are halved about every eleven collections once it has ended. */
    STREAM_FADING = 16,
    /* Zeroing this much takes some 20 microseconds, which is too short to be worth avoiding. */
    LARGEST_ALWAYS_ZEROED = 256 << 10,

    /* Spacing the pauses */

    /* The program runs for this long between pauses, since two with nothing between them would be one long stall. */
    SHORTEST_GAP_NS = 20000,

    /* Returning memory */

    /* A busy program always keeps this much in empty pages, so that small swings in its heap cost no system calls. */
    EMPTY_PAGE_RESERVE_BYTES = 4 << 20,
    /* A resting program starts a major collection if over 1/16 of its unsealed old bytes are new since its last
     * rest. With less, marking the whole heap could free too little to be worth it. */
    RESTING_GROWTH_FRACTION = 16,
    /* Returning a page takes some 10 microseconds, so a request that arrives meanwhile waits about 160. */
    PAGES_TRIMMED_WHEN_IDLE = 16,

    /* Stress testing */

    /* A slice under stress does this much work, plus two units for each old cell. That is a fraction of the whole
     * marking, so the program runs between slices, where a missing barrier would show. */
    STRESS_SLICE_WORK = 2048,
    /* Under mixed stress, one collection in this many is a compaction, which costs far more than the others. The
     * rest of the first half are minor, and the second half are incremental. */
    STRESS_CYCLE = 64,
};

static uint64_t clamp(uint64_t number, uint64_t lowest, uint64_t highest)
{
    return number < lowest ? lowest : number > highest ? highest : number;
}

/* The young limit at which a minor collection fits the target even if every cell survives. */
static uint64_t safe_young_limit(void)
{
    uint64_t target = gc_settings.pause_target_ns;
    uint64_t overrun = gc_heap.unprotected_ns > target ? gc_heap.unprotected_ns - target : 0;
    return clamp(target * YOUNG_BYTES_PER_TARGET_NS + overrun * YOUNG_BYTES_PER_OVERRUN_NS, SMALLEST_YOUNG_LIMIT,
                 LARGEST_YOUNG_LIMIT);
}

/* A slice checks the clock only now and then, and so can overrun. Aiming at half the target leaves room for that. */
static uint64_t slice_length(void)
{
    return gc_settings.pause_target_ns / 2;
}

/* How many empty pages to keep instead of returning them to the system. Taking a page back costs sixteen page
 * faults, so the reserve covers what will soon be needed: one young generation, twice the room left under the old
 * limit if the old generation is growing, and the vectors of a stream. */
size_t pace_empty_page_reserve(void)
{
    const struct gc_statistics *statistics = gc_heap.statistics;
    uint64_t expected = gc_heap.is_growing && statistics->old_bytes_limit > statistics->old_bytes
                            ? statistics->old_bytes_limit - statistics->old_bytes
                            : 0;
    return (EMPTY_PAGE_RESERVE_BYTES + safe_young_limit() + 2 * expected + gc_heap.stream_bytes) / GC_PAGE_SIZE;
}

/* Sets the price of allocation and the young limit from the minor collection that has just ended:
 *
 *     debt per byte = 1 + 5 * promoted bytes / allocated bytes, at most 6
 *     young limit   = young limit * aim / pause
 *
 * The limit falls to no less than a third in one step, and rises by no more than a quarter. It falls faster than it
 * rises because a long pause is worse than a few extra collections. */
void pace_end_minor(uint64_t pause_ns, size_t promoted_bytes)
{
    gc_heap.debt_per_byte =
        1 + clamp(DEBT_PER_PROMOTED_BYTE * promoted_bytes / (gc_heap.allocated_bytes + 1), 0, DEBT_PER_PROMOTED_BYTE);
    gc_heap.allocated_bytes = 0;
    gc_heap.stream_bytes -= gc_heap.stream_bytes / STREAM_FADING;
    /* Survivors are traced again by the next two collections, so the aim is well below the target. */
    uint64_t aim = gc_settings.pause_target_ns / 2;
    uint64_t limit = gc_heap.statistics->young_bytes_limit;
    limit = clamp(limit * aim / (pause_ns + 1), limit / 3, limit + limit / 4);
    gc_heap.statistics->young_bytes_limit = clamp(limit, SMALLEST_YOUNG_LIMIT, safe_young_limit());
}

/* Adapts the minimum growth to the share of processor time that slices have taken since the last major collection
 * ended. Slices in idle time delay nobody, and are not counted. */
static void adjust_least_growth(void)
{
    uint64_t elapsed = gc_processor_time() - gc_heap.major_ended_at;
    size_t growth = gc_heap.least_growth;
    if (gc_heap.slices_ns > elapsed / COSTLY_FRACTION)
        growth *= 2;
    else if (gc_heap.slices_ns < elapsed / CHEAP_FRACTION)
        growth /= 2;
    gc_heap.least_growth = clamp(growth, SMALLEST_OLD_GROWTH, LARGEST_LEAST_GROWTH);
    gc_heap.major_ended_at += elapsed;
    gc_heap.slices_ns = 0;
}

/* Sets the old limit, at which the next major collection starts:
 *
 *     growth    = 64 bytes * marked cells, between live / 8 and live / 2
 *     growth   -= the bytes promoted during this collection, up to half of it
 *     old limit = old bytes + the larger of growth and least_growth */
void pace_end_major(void)
{
    adjust_least_growth();
    struct gc_statistics *statistics = gc_heap.statistics;
    /* Sealed cells cost an ordinary major collection nothing, so they earn no room to grow. */
    uint64_t live =
        statistics->old_bytes > statistics->sealed_bytes ? statistics->old_bytes - statistics->sealed_bytes : 0;
    uint64_t growth = clamp(statistics->marked_cells * GROWTH_PER_MARKED_CELL, live / 8, live / 2);
    /* What was promoted during the collection has not been shown to be live, so it counts as growth already used. */
    growth -= clamp(gc_heap.bytes_aged_during_major, 0, growth / 2);
    statistics->old_bytes_limit =
        statistics->old_bytes + (growth > gc_heap.least_growth ? growth : gc_heap.least_growth);
    if (gc_heap.major_is_resting || statistics->old_bytes < gc_heap.old_bytes_at_rest)
        gc_heap.old_bytes_at_rest = statistics->old_bytes;
    gc_heap.old_external_bytes = 0;
}

/* Forgets what was learnt. This is for a new heap, and for one just sealed: serving behaves unlike booting. */
void pace_reset(void)
{
    gc_heap.statistics->young_bytes_limit = safe_young_limit();
    gc_heap.sealed_traced_at = gc_now();
    gc_heap.debt_per_byte = 1;
    gc_heap.least_growth = 0;
    gc_heap.old_bytes_at_rest = gc_heap.statistics->old_bytes;
    gc_heap.tenure = (struct tenure){0};
    pace_end_major();
}

static bool may_collect(void)
{
    return !gc_heap.inhibited && !gc_settings.disabled;
}

/* What is compared with the young limit: the tracing that is waiting, plus memory allocated outside the heap. */
static size_t young_load(void)
{
    return gc_heap.young_work_bytes + gc_heap.statistics->external_bytes;
}

/* When marking has no grey cell left, only a minor collection can finish it or find more: see mark.c. */
static bool has_slice_work(void)
{
    return gc_heap.phase == GC_PHASE_SWEEPING || gc_heap.grey.count > 0;
}

static bool major_is_due(void)
{
    return gc_heap.phase == GC_PHASE_IDLE && !gc_settings.minor_only &&
           gc_heap.statistics->old_bytes + gc_heap.old_external_bytes > gc_heap.statistics->old_bytes_limit;
}

static bool sealed_trace_is_due(void)
{
    return gc_heap.phase == GC_PHASE_IDLE && !gc_settings.minor_only && gc_heap.statistics->sealed_pages > 0 &&
           gc_now() - gc_heap.sealed_traced_at > gc_settings.sealed_trace_interval_ns;
}

/* Runs a minor collection, which also starts a major one if that is due. */
static void collect_as_due(enum gc_reason reason)
{
    if (major_is_due() && gc_settings.auto_compact)
        collect_everything(reason, COMPACT);
    else if (sealed_trace_is_due())
        collect_young(reason, START_MAJOR_WITH_SEALED);
    else
        collect_young(reason, major_is_due() ? START_MAJOR : START_NO_MAJOR);
}

static void collect_for_stress(void)
{
    enum gc_stress_mode mode = gc_heap.stress_mode;
    if (mode == GC_STRESS_MIXED) {
        unsigned turn = gc_heap.stress_turn++ % STRESS_CYCLE;
        mode = turn == STRESS_CYCLE / 4  ? GC_STRESS_COMPACT
               : turn < STRESS_CYCLE / 2 ? GC_STRESS_MINOR
                                         : GC_STRESS_INCREMENTAL;
    }
    if (mode == GC_STRESS_MAJOR || mode == GC_STRESS_COMPACT) {
        collect_everything(GC_REASON_STRESS, mode == GC_STRESS_MAJOR ? SWEEP_NOW : MOVE_EVERYTHING);
        return;
    }
    if (gc_heap.unrefined.count > 0)
        cards_refine(GC_REASON_STRESS, slice_length());
    if (has_slice_work())
        collect_slice(GC_REASON_STRESS, STRESS_SLICE_WORK + gc_heap.statistics->old_cells * 2, NEVER / 2);
    bool starts = mode == GC_STRESS_INCREMENTAL && gc_heap.phase == GC_PHASE_IDLE;
    collect_young(GC_REASON_STRESS, starts ? START_MAJOR : START_NO_MAJOR);
}

/* Runs one slice. If its time runs out first, the rest of the debt is carried over to the next. */
static void pay_debt(uint64_t extra_ns)
{
    size_t paid = collect_slice(GC_REASON_ALLOCATION, gc_heap.debt, slice_length() + extra_ns);
    gc_heap.debt = has_slice_work() && paid < gc_heap.debt ? gc_heap.debt - paid : 0;
}

/* Does whichever of a minor collection, a slice and refining cards is due. `extra_ns` is how long the program is
 * about to spend filling a buffer. There is normally one pause at most. If the filling takes longer than a slice,
 * there may be two in a row, since the next chance is far off. */
static void do_due_work(uint64_t extra_ns)
{
    bool minor_is_due = young_load() >= gc_heap.statistics->young_bytes_limit;
    bool slice_is_due = has_slice_work() && gc_heap.debt >= SLICE_WORK;
    bool refining_is_due = gc_heap.unrefined.count > 0;
    if (!minor_is_due && !slice_is_due && !refining_is_due)
        return;
    bool is_long = extra_ns > slice_length();
    if (!is_long && gc_now() - gc_heap.last_pause_ended_at < SHORTEST_GAP_NS)
        return;
    /* Refining comes before the minor collection that it shortens. If that work and a slice are both due, the slice
     * waits, but goes first the next time, so that neither starves. */
    bool minor_goes = (minor_is_due || refining_is_due) && (!slice_is_due || !gc_heap.slice_is_overdue || is_long);
    gc_heap.slice_is_overdue = minor_goes && slice_is_due;
    if (minor_goes && refining_is_due)
        cards_refine(GC_REASON_ALLOCATION, slice_length() + extra_ns);
    else if (minor_goes)
        collect_as_due(GC_REASON_ALLOCATION);
    if (slice_is_due && has_slice_work() && (!minor_goes || is_long))
        pay_debt(extra_ns);
}

static void count_towards_stress(void)
{
    if (gc_heap.stress_interval && --gc_heap.stress_countdown == 0) {
        gc_heap.stress_countdown = gc_heap.stress_interval;
        collect_for_stress();
    }
}

void pace_before_allocating(size_t filled_bytes)
{
    if (!may_collect())
        return;
    count_towards_stress();
    do_due_work(filled_bytes / FILLED_BYTES_PER_NS);
}

/* Collects before a large vector is allocated. `filled_bytes` is how much of it is expected to be filled at once,
 * and the pauses may be longer in proportion. */
static void collect_beside_vector(size_t filled_bytes)
{
    count_towards_stress();
    if (filled_bytes == 0) {
        do_due_work(0);
        return;
    }
    /* In a stream most of the earlier vectors are dead, and a minor collection frees those without reading them.
     * Refining would read them all, so it waits until more dirty cards have built up than a stream explains. */
    if (cards_unrefined_bytes() > UNREFINED_VECTORS * (filled_bytes + safe_young_limit()))
        cards_refine(GC_REASON_ALLOCATION, filled_bytes * NS_PER_VECTOR_BYTE);
    else if (young_load() >= gc_heap.statistics->young_bytes_limit)
        collect_as_due(GC_REASON_ALLOCATION);
    if (has_slice_work() && gc_heap.debt >= SLICE_WORK)
        pay_debt(filled_bytes * NS_PER_VECTOR_BYTE);
}

/* A new vector must be zeroed. Writing zeros over resident pages is cheapest in total, but takes one long stall.
 * Fresh pages from the system are already zero, and spread their cost over page faults as the vector fills. So the
 * first suits a vector that is small or about to be filled, and the second one that fills slowly. */
static enum zeroing choose_zeroing(size_t size, size_t filled_bytes)
{
    if (filled_bytes * STREAM_VECTORS > gc_heap.stream_bytes)
        gc_heap.stream_bytes = filled_bytes * STREAM_VECTORS;
    if (size <= LARGEST_ALWAYS_ZEROED || filled_bytes >= size / STREAM_VECTORS)
        return ZERO_BY_WRITING;
    /* Vectors that are filled slowly and dropped can take fresh pages faster than old ones are returned. Once a
     * stream's worth has been taken while too many empty pages were resident, those are reused after all. */
    bool has_excess = gc_heap.statistics->empty_pages > 2 * pace_empty_page_reserve();
    gc_heap.passed_over_bytes = has_excess ? gc_heap.passed_over_bytes + size : 0;
    return gc_heap.passed_over_bytes > STREAM_VECTORS * size ? ZERO_BY_WRITING : ZERO_BY_FAULTS;
}

enum zeroing pace_before_vector(size_t size)
{
    /* The caller does not say whether the vector will be filled at once. The guess is that the program will write as
     * much in bulk as it has since the previous large vector. */
    size_t filled_bytes = gc_heap.bulk_bytes < size ? gc_heap.bulk_bytes : size;
    gc_heap.bulk_bytes = 0;
    /* Filling a vector with numbers dirties no card, so the guess misses it. It shows only when a major collection
     * falls behind: the old bytes exceed one and a half times their limit by three such vectors. */
    uint64_t limit = gc_heap.statistics->old_bytes_limit;
    if (has_slice_work() && gc_heap.statistics->old_bytes / STREAM_VECTORS > limit / 2 + size)
        filled_bytes = size;
    if (may_collect())
        collect_beside_vector(filled_bytes);
    return choose_zeroing(size, filled_bytes);
}

void gc_expect_tracing(size_t bytes)
{
    gc_heap.young_work_bytes += bytes;
    if (young_load() >= gc_heap.statistics->young_bytes_limit && gc_heap.embedder.wants_poll && may_collect())
        gc_heap.embedder.wants_poll();
}

void gc_account_external(size_t bytes)
{
    gc_heap.statistics->external_bytes += bytes;
    gc_heap.debt += bytes;
    gc_expect_tracing(0);
}

void gc_poll(void)
{
    if (may_collect())
        do_due_work(0);
}

void gc_note_stall(void)
{
    gc_heap.last_pause_ended_at = gc_now();
}

bool gc_step(void)
{
    if (gc_heap.inhibited || gc_heap.phase == GC_PHASE_IDLE)
        return false;
    if (has_slice_work())
        collect_slice(GC_REASON_REQUEST, SLICE_WORK, slice_length());
    else
        collect_young(GC_REASON_REQUEST, START_NO_MAJOR);
    return gc_heap.phase != GC_PHASE_IDLE;
}

/* A minor collection is brought forward once three quarters of the young limit is used, since it would probably fall
 * within the next request. */
bool gc_has_idle_work(void)
{
    return may_collect() &&
           (gc_heap.phase != GC_PHASE_IDLE || young_load() >= gc_heap.statistics->young_bytes_limit / 4 * 3);
}

/* Whether a resting program, one that has been idle for a while, should start a major collection. */
static enum major_start major_for_resting(void)
{
    const struct gc_statistics *statistics = gc_heap.statistics;
    if (gc_settings.minor_only)
        return START_NO_MAJOR;
    if (sealed_trace_is_due())
        return START_MAJOR_WITH_SEALED;
    /* Growth is measured from the last rest. The latest major collection may have come at the height of a burst,
     * when what is now garbage was still live. Growth of a MiB or less is ignored. */
    uint64_t growth = statistics->old_bytes - clamp(gc_heap.old_bytes_at_rest, 0, statistics->old_bytes);
    uint64_t unsealed = statistics->old_bytes - statistics->sealed_bytes;
    return growth > SMALLEST_OLD_GROWTH / 4 && growth > unsealed / RESTING_GROWTH_FRACTION ? START_MAJOR
                                                                                           : START_NO_MAJOR;
}

static bool has_large_young_cell(void)
{
    for (size_t i = 0; i < gc_heap.young_pages.count; i++) {
        if (((const struct page *)gc_heap.young_pages.items[i])->size_class == LARGE_CLASS)
            return true;
    }
    return false;
}

/* Does one pause of what a resting program does: collecting while there is something to gain, and then returning
 * every empty page. Returns false when nothing is left to do. */
static bool rest(void)
{
    enum major_start start = major_for_resting();
    if (start || young_load() >= SMALLEST_YOUNG_LIMIT || has_large_young_cell()) {
        collect_young(GC_REASON_IDLE, start);
        gc_heap.major_is_resting = start;
        return true;
    }
    gc_heap.stream_bytes = 0;
    if (gc_heap.statistics->empty_pages == 0)
        return false;
    struct pause pause = pause_begin(GC_PAUSE_TRIM, GC_REASON_IDLE);
    pages_trim(0, PAGES_TRIMMED_WHEN_IDLE);
    pause_end(pause);
    return true;
}

/* Slices here are half the usual length, because a request that arrives during one has to wait for it. */
bool gc_use_idle_time(bool resting)
{
    if (!gc_has_idle_work())
        return resting && may_collect() && rest();
    if (gc_heap.unrefined.count > 0)
        cards_refine(GC_REASON_IDLE, slice_length() / 2);
    else if (has_slice_work())
        collect_slice(GC_REASON_IDLE, SIZE_MAX, slice_length() / 2);
    else
        collect_as_due(GC_REASON_IDLE);
    gc_heap.debt = 0;
    return resting || gc_has_idle_work();
}

void gc_set_stress(unsigned interval, enum gc_stress_mode mode)
{
    allocators_retire();
    gc_heap.stress_interval = interval;
    gc_heap.stress_countdown = interval;
    gc_heap.stress_mode = mode;
}

unsigned gc_stress_interval(void)
{
    return gc_heap.stress_interval;
}
