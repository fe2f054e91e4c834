/* A libFuzzer target for a parser that lives in the VM. It runs from the top of the tree, and calls
 * `check` on the module that $FUZZ_DRIVER evaluates to. That rescues what bad input may cause, so that any exception is
 * a finding. */
#include "vm/vm.h"

struct input {
    const uint8_t *data;
    size_t size;
};

static value driver;

static value load_driver(void *unused)
{
    gc_add_root(&driver);
    driver = vm_evaluate(getenv("FUZZ_DRIVER"), "fuzz");
    return driver;
}

static value call_driver(void *data)
{
    const struct input *input = data;
    return CALL(driver, "check", string_new((const char *)input->data, (long)input->size, ENCODING_BINARY));
}

static void require_success(protected_function step, void *data)
{
    value thrown;
    error_protect(step, data, &thrown);
    if (thrown != 0) {
        vm_finish(thrown);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool is_booted;
    if (!is_booted) {
        is_booted = true;
        vm_boot(&(struct vm_settings){.disable_gems = true});
        require_success(load_driver, NULL);
    }
    require_success(call_driver, &(struct input){data, size});
    return 0;
}
