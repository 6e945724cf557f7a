// Preloaded, counts the heap allocations of the main thread, and prints the count when the process leaves.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

static long count;

static void* counted(void* block) {
  if (syscall(SYS_gettid) == getpid()) ++count;
  return block;
}

void* malloc(size_t size) { return counted(__libc_malloc(size)); }
void* calloc(size_t items, size_t size) { return counted(__libc_calloc(items, size)); }
void* realloc(void* block, size_t size) { return counted(__libc_realloc(block, size)); }
void* memalign(size_t alignment, size_t size) { return counted(__libc_memalign(alignment, size)); }
void* aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void** block, size_t alignment, size_t size) {
  *block = memalign(alignment, size);
  return *block != NULL ? 0 : ENOMEM;
}

void _exit(int code) {
  dprintf(STDERR_FILENO, "allocations: %ld\n", count);
  for (;;) syscall(SYS_exit_group, code);
}
