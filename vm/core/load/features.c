/* $LOADED_FEATURES, indexed so that a `require` does not look at every feature. */
#include "vm/core/load/internal.h"
#include "vm/core/load/load.h"

static value features;
/* The features that the two tables describe. */
static value snapshot;
/* From the last segment of a path to the features that end in it. */
static value by_base_name;
/* From the real path of each file that was loaded to its feature. */
static value by_real_path;

static value base_name(value path)
{
    const char *slash = memrchr(string_bytes(path), '/', string_length(path));
    long start = slash ? slash + 1 - string_bytes(path) : 0;
    return object_freeze(string_new(string_bytes(path) + start, string_length(path) - start, ENCODING_BINARY));
}

static void index_feature(value feature)
{
    array_push(snapshot, feature);
    if (!is_string(feature))
        return;
    value key = base_name(feature);
    value sharing = hash_find(by_base_name, key);
    if (is_undefined(sharing))
        hash_set(by_base_name, key, ARRAY(feature));
    else
        array_push(sharing, feature);
}

static void refresh(void)
{
    long known = array_length(snapshot);
    if (known > array_length(features) ||
        memcmp(array_items(snapshot), array_items(features), known * sizeof(value)) != 0) {
        snapshot = array_new(array_length(features));
        by_base_name = hash_new(array_length(features));
    }
    while (array_length(snapshot) < array_length(features))
        index_feature(array_at(features, array_length(snapshot)));
}

bool features_match(value feature, value name)
{
    long prefix = string_length(feature) - string_length(name);
    if (prefix < 0 || memcmp(string_bytes(feature) + prefix, string_bytes(name), string_length(name)) != 0)
        return false;
    return prefix == 0 || (string_bytes(feature)[prefix - 1] == '/' && string_bytes(name)[0] != '/' &&
                           load_path_includes(string_bytes(feature), prefix - 1));
}

bool features_include(value name)
{
    refresh();
    value sharing = hash_find(by_base_name, base_name(name));
    for (long i = 0; !is_undefined(sharing) && i < array_length(sharing); i++) {
        if (features_match(array_at(sharing, i), name))
            return true;
    }
    return false;
}

bool features_include_real_path(value real_path)
{
    value feature = hash_find(by_real_path, real_path);
    return !is_undefined(feature) && features_include(feature);
}

void features_add(value feature)
{
    if (is_frozen(features))
        error_raise(error_runtime, "$LOADED_FEATURES is frozen; cannot append feature");
    feature = string_frozen(feature);
    array_push(features, feature);
    value real_path = load_path_is_explicit(feature) ? load_path_real(feature) : VALUE_NIL;
    if (!is_nil(real_path))
        hash_set(by_real_path, real_path, feature);
}

void features_define(void)
{
    static const char *const in_the_core[] = {
        "enc/encdb.so", "enc/trans/transdb.so", "enumerator.so",     "thread.rb", "fiber.so",
        "rational.so",  "complex.so",           "ruby2_keywords.rb", "set.rb",    "pathname.so"};
    global_define_stored("$\"", &features, NULL);
    global_alias(SYM("$LOADED_FEATURES"), SYM("$\""));
    gc_add_root(&snapshot);
    gc_add_root(&by_base_name);
    gc_add_root(&by_real_path);
    features = array_new(0);
    snapshot = array_new(0);
    by_base_name = hash_new(0);
    by_real_path = hash_new(0);
    for (size_t i = 0; i < COUNT_OF(in_the_core); i++)
        features_add(string_from_text(in_the_core[i]));
}
