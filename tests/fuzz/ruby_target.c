/* A libFuzzer target for a parser that lives in the VM. It runs from the top of the tree, and calls
 * `check` on the module that $FUZZ_DRIVER evaluates to. That rescues what bad input may cause, so that any exception is
 * a finding. */
#include "vm/vm.h"

#include <stdlib.h>

struct input {
    const uint8_t *data;
    size_t size;
};

static value driver;

static void load_driver(void *unused)
{
    vm_keep(&driver, 1);
    driver = vm_evaluate(getenv("FUZZ_DRIVER"), "fuzz");
}

static void call_driver(void *data)
{
    const struct input *input = data;
    VM_CALL(driver, "check", vm_binary((const char *)input->data, input->size));
}

static void require_success(void (*step)(void *data), void *data)
{
    value thrown = vm_protect(step, data);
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
