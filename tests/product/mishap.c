// Preloaded into the program, this makes one of its calls that change the disk go wrong.
// MISHAP_STEP counts them from 1. That call raises MISHAP_SIGNAL first, or without one finds the disk full.
// With MISHAP_IGNORED the program starts with SIGINT ignored, and with MISHAP_NO_LOCKS the disk has no locks.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Tests that run in the background would otherwise hand on that SIGINT is ignored.
__attribute__((constructor)) static void start(void) {
    signal(SIGINT, getenv("MISHAP_IGNORED") ? SIG_IGN : SIG_DFL);
}

static int fails(void) {
    static _Atomic int steps;
    if (++steps != atoi(getenv("MISHAP_STEP"))) return 0;
    dprintf(2, "mishap\n");
    if (!getenv("MISHAP_SIGNAL")) return errno = ENOSPC;
    kill(getpid(), atoi(getenv("MISHAP_SIGNAL")));
    // The thread that acts on the signal gets a chance to do so at this very step.
    usleep(10000);
    return 0;
}

static int is_file(int descriptor) {
    struct stat found;
    return fstat(descriptor, &found) == 0 && S_ISREG(found.st_mode);
}

#define WRAP(type, name, condition, parameters, arguments) \
    type name parameters { return condition ? -1 : ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; }

WRAP(ssize_t, write, is_file(a) && fails(), (int a, const void *b, size_t c), (a, b, c))
WRAP(int, fdatasync, fails(), (int a), (a))
WRAP(int, mkdir, fails(), (const char *a, mode_t b), (a, b))
WRAP(int, rmdir, fails(), (const char *a), (a))
WRAP(int, rename, fails(), (const char *a, const char *b), (a, b))
WRAP(int, unlink, fails(), (const char *a), (a))
WRAP(int, unlinkat, fails(), (int a, const char *b, int c), (a, b, c))
WRAP(int, linkat, fails(), (int a, const char *b, int c, const char *d, int e), (a, b, c, d, e))
WRAP(int, flock, getenv("MISHAP_NO_LOCKS") && (errno = ENOSYS), (int a, int b), (a, b))
