#include "server/figures/shared.h"

#include <sys/mman.h>
#include <unistd.h>

static void *map(size_t size, int flags, int file)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, file, 0);
    return memory != MAP_FAILED ? memory : NULL;
}

struct shared_board *shared_board_new(void)
{
    return map(sizeof(struct shared_board), MAP_ANONYMOUS, -1);
}

int shared_figures_create(void)
{
    int file = memfd_create("prong-figures", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, sizeof(struct shared_figures)) != 0) {
        close(file);
        return -1;
    }
    return file;
}

struct shared_figures *shared_figures_map(int file)
{
    return map(sizeof(struct shared_figures), 0, file);
}

void shared_figures_unmap(struct shared_figures *figures)
{
    munmap(figures, sizeof *figures);
}
