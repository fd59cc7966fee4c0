/* The types of tidesort's C interface. They need no MPI. Zero is the default of every field. */
#ifndef TIDESORT_TYPES_H
#define TIDESORT_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define TIDESORT_MAX_ITEM_BYTES 1048576
#define TIDESORT_MAX_KEY_BYTES 256
#define TIDESORT_MAX_KEY_COLUMNS 32
#define TIDESORT_MAX_LEVELS 8
#define TIDESORT_MAX_THREADS 256
#define TIDESORT_MESSAGE_BYTES 256
#define TIDESORT_MAX_ORDER_ITEMS 4294967295U /* On one rank. */
#define TIDESORT_MAX_ORDER_ITEM_BYTES 1073741824

typedef enum tidesort_status {
  TIDESORT_OK = 0,
  TIDESORT_BAD_ARGUMENT = 1, /* An argument is wrong on some rank. */
  TIDESORT_MISMATCH = 2,     /* Ranks disagree on sizes, key or options, or the totals differ. */
  TIDESORT_NO_MEMORY = 3,    /* Some rank could not get its memory, or its limit is too low. */
  TIDESORT_MPI_ERROR = 4,    /* MPI is not running, or refused the communicator. */
  TIDESORT_WRONG = 5         /* The verifier found that the output is not the sorted input. */
} tidesort_status;

enum { TIDESORT_UNSIGNED = 0, TIDESORT_SIGNED = 1, TIDESORT_FLOAT = 2 };

/* A key is `columns` adjacent numbers of one type, at any alignment; the last column is the most
 * significant. Floats order as in numpy.sort: -0.0 equals 0.0, and NaNs are equal and go last. */
typedef struct tidesort_key {
  int type;            /* TIDESORT_UNSIGNED, TIDESORT_SIGNED or TIDESORT_FLOAT. */
  int big_endian;      /* Nonzero if each column has its most significant byte first. */
  size_t column_bytes; /* 1, 2, 4 or 8 (floats: 2, 4 or 8); 0 means 8. */
  size_t columns;      /* Up to 32; unsigned little-endian ones, up to 256 bytes; 0 means 1. */
  size_t offset;       /* Where the key starts in the item. Ignored with `extract`. */
  /* Optional: writes the item's key to `key`, which is aligned for any column type. It runs on
   * the calling thread only, several times per item, and also on copies of items from other
   * ranks, so the key must depend on the item's bytes alone. */
  void (*extract)(const void* item, void* key, void* arg);
  void* arg;
} tidesort_key;

/* It gives a call's scratch. A sort or a move takes at most one block, and making an order two.
 * They are released in reverse order before the call returns, so a stack allocator will do.
 * `allocate` returns NULL to refuse; any alignment is fine. */
typedef struct tidesort_allocator {
  void* (*allocate)(size_t bytes, void* arg);
  void (*release)(void* block, size_t bytes, void* arg);
  void* arg;
} tidesort_allocator;

typedef struct tidesort_options {
  int levels; /* 1 to 8, the same on every rank; 0 chooses from the network's costs. */
  /* For the local work, up to 256; 0 means 1. Only the caller's thread calls MPI. If MPI provides
   * less than MPI_THREAD_FUNNELED, as after a plain MPI_Init, a sort uses one thread. */
  int threads;
  /* Nonzero uses the communicator as it is, without duplicating it. No other message may then be
   * in flight on it during a sort. */
  int borrow_communicator;
  tidesort_allocator allocator; /* By default, scratch memory comes from the system. */
  /* Where slower links join groups of nodes, such as cabinets: any number that the consecutive
   * ranks of one group share. Levels then move an item between groups at most once. */
  int group;
} tidesort_options;

/* What this rank did in one sort. */
typedef struct tidesort_stats {
  double phase_seconds[5]; /* local_sort, splitters, layout, exchange, finish */
  double work_seconds;     /* The part of all phases that was local work, and not waiting. */
  uint64_t levels;
  uint64_t splitter_rounds;
  uint64_t messages;
  uint64_t messages_received;
  uint64_t data_messages; /* Those of `messages` that carried items. */
  uint64_t data_messages_received;
  uint64_t bytes_sent;
  uint64_t extra_bytes; /* The peak of the call's scratch and tables. */
} tidesort_stats;

/* The next four structs may gain fields at their end. Set `size` to the struct's sizeof, so that a
 * program keeps working with a library that is newer than its header. */

enum { TIDESORT_COMBINE_AUTO = 0, TIDESORT_COMBINE_ON = 1, TIDESORT_COMBINE_OFF = 2 };

/* What a sort should assume of the network. It must be the same on every rank. The costs only guide
 * the choice of levels and of combining, and never change the output. */
typedef struct tidesort_network {
  size_t size;
  double message_seconds; /* How long a node's NIC works on one message; 0 means 1e-6. */
  double byte_seconds;    /* How long it takes to send one byte; 0 means 4e-11, or 25 GB/s. */
  /* Whether a node's ranks combine what they send to the same place, which takes a buffer of up to
   * 8 MiB, and a table of headers, on some of them: one of TIDESORT_COMBINE_AUTO, _ON and _OFF. */
  int64_t combine;
} tidesort_network;

/* How this rank used the network in one sort. */
typedef struct tidesort_network_stats {
  size_t size;
  uint64_t combined_levels; /* The levels in which it combined pieces with other ranks. */
  uint64_t waves;           /* One for each level, and more where pieces were many and tiny. */
} tidesort_network_stats;

/* Two more types, for fields only. Bytes compare as with memcmp. A time is a signed integer of 8
 * bytes whose least value means "not a time", as in NumPy, and orders as a NaN does. */
enum { TIDESORT_BYTES = 3, TIDESORT_TIME = 4 };

/* One field of a key. In an array of fields, the first is the most significant. A key has at most
 * 32 columns, and a field takes one for every 8 bytes or part of them. Equal keys keep their input
 * order, and NaNs go last, in either direction. */
typedef struct tidesort_field {
  size_t size;
  int type;       /* TIDESORT_UNSIGNED, _SIGNED, _FLOAT, _BYTES or _TIME. */
  int big_endian; /* Nonzero if a number has its most significant byte first. */
  /* Signed integers take 1, 2, 4 or 8; floats 2, 4 or 8; unsigned integers and bytes 1 to 256.
   * 0 means 8. */
  size_t bytes;
  int64_t descending; /* Nonzero puts the greatest first. */
  size_t offset;      /* For a sort: where the field starts in the item. */
  const void* values; /* For an order: the field of this rank's first key, at any alignment. */
  ptrdiff_t stride;   /* For an order: the bytes from one value to the next; 0 means `bytes`. */
} tidesort_field;

enum { TIDESORT_SAME_COUNTS = 0, TIDESORT_GIVEN_COUNTS = 1, TIDESORT_EQUAL_WEIGHTS = 2 };

/* Where an order cuts the sorted items between ranks. The cuts never depend on the levels. `rule`
 * and `together` must be the same on every rank. */
typedef struct tidesort_cuts {
  size_t size;
  /* TIDESORT_SAME_COUNTS: a rank gets as many items as it brought.
   * TIDESORT_GIVEN_COUNTS: it gets `out_count`.
   * TIDESORT_EQUAL_WEIGHTS: its total weight is within the heaviest item's weight of the mean. If
   * all weights are zero, it gets as many items as it brought. */
  int rule;
  /* Nonzero then moves each cut to the nearer edge of its key, the lower on a tie, so that no key
   * is on two ranks. */
  int together;
  size_t out_count;
  const double* weights; /* One for each of this rank's keys: finite, and not negative. */
} tidesort_cuts;

/* The items that one rank held before a sort, whatever their order. */
typedef struct tidesort_digest {
  uint64_t count;
  uint64_t hash[2];
} tidesort_digest;

/* What the verifier expects of the output. */
typedef struct tidesort_expectation {
  tidesort_digest before; /* tidesort_digest_items() of this rank's input. */
  size_t count;           /* The number of items that this rank asked for. */
  /* To check stability, name an unsigned little-endian field of 1 to 8 bytes that rose through the
   * input, by rank and then by position. With `origin_bytes` 0, equal keys may be in any order. */
  size_t origin_offset;
  size_t origin_bytes;
} tidesort_expectation;

#endif
