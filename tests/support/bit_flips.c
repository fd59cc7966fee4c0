// Preloaded, it makes the host in FLAKY_HOST receive a wrong bit now and then. Open MPI's TCP
// transport takes its data with readv, and only the driver's calls are changed.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

// MPI's own headers are at the start of a read, and a wrong one would only crash the rank.
enum { kLongRead = 16384, kHeaderBytes = 1024, kReadsPerFlip = 100 };

static int is_afflicted;

__attribute__((constructor)) static void choose_host(void) {
  struct utsname system;
  const char* wanted = getenv("FLAKY_HOST");
  const int is_driver = strncmp(program_invocation_short_name, "tidesort-bench", 14) == 0;
  is_afflicted = is_driver && wanted && uname(&system) == 0 && !strcmp(wanted, system.nodename);
  if (is_afflicted) srand48(getpid());
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t readv(int descriptor, const struct iovec* vector, int length) {
  const long received = syscall(SYS_readv, descriptor, vector, length);
  if (!is_afflicted || received < kLongRead || vector->iov_len < kLongRead) return received;
  if (lrand48() % kReadsPerFlip == 0) {
    unsigned char* data = vector->iov_base;
    data[kHeaderBytes + lrand48() % (kLongRead - kHeaderBytes)] ^= 1U << (lrand48() % 8);
  }
  return received;
}
