/* Runs one row at one size. Each run is a process of its own, so that no row inherits another's heap. */
#include "harness.h"
#include "workload.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MOST_CONTENDERS = 8, WARM_ROUNDS = 2, FEWEST_ROUNDS = 7, MOST_ROUNDS = 501 };
enum { MOST_ENTT_ENTITIES = (1 << 20) - 1 }; /* Its default id has 20 bits of index. */
static const double BUDGET_NS = 1e9;

typedef struct entry {
    const bench_contender *contender;
    void *state;
    double samples[MOST_ROUNDS];
    double figure;
} entry;

void *bench_allocate(size_t count, size_t size) {
    size_t bytes = (count * size / 64 + 1) * 64;
    void *memory = aligned_alloc(64, bytes);
    if (!memory) {
        fprintf(stderr, "out of memory for %zu bytes\n", bytes);
        exit(1);
    }
    return memset(memory, 0, bytes);
}

uint32_t *bench_shuffled(size_t count) {
    uint32_t *order = bench_allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t other = scramble(i + 1) % (i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
    return order;
}

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double resident_bytes(void) {
    malloc_trim(0);
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file)) exit(1);
    fclose(file);
    return strtod(strchr(line, ' '), NULL) * (double)sysconf(_SC_PAGESIZE);
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double time_round(const entry *e) {
    if (e->contender->prepare) e->contender->prepare(e->state);
    double start = now_ns();
    e->contender->run(e->state);
    return now_ns() - start;
}

/* Contenders take turns, and a different one goes first each time, so that noise and cache fall on all alike. */
static void time_entries(entry *entries, size_t count, double divisor) {
    for (size_t i = 0; i < WARM_ROUNDS * count; i++) time_round(&entries[i % count]);
    size_t rounds = 0;
    for (double end = now_ns() + BUDGET_NS; rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && now_ns() < end);
         rounds++) {
        for (size_t turn = 0; turn < count; turn++) {
            entry *e = &entries[(rounds + turn) % count];
            e->samples[rounds] = time_round(e);
        }
    }
    for (entry *e = entries; e < entries + count; e++) {
        qsort(e->samples, rounds, sizeof(double), compare_doubles);
        e->figure = e->samples[rounds / 2] / divisor;
    }
}

static bool results_agree(const entry *entries, size_t count) {
    uint64_t expected = entries[0].contender->result(entries[0].state);
    for (const entry *e = entries + 1; e < entries + count; e++) {
        if (e->contender->result(e->state) == expected) continue;
        fprintf(stderr, "%s: %s and %s computed different results\n", e->contender->row, entries[0].contender->name,
                e->contender->name);
        return false;
    }
    return true;
}

static void print_row(const bench_row *row, bench_size size, const entry *entries, size_t count) {
    static const char *const units[] = {"ns/entity", "ns each", "bytes/entity"};
    const entry *baseline = NULL;
    for (const entry *e = entries + 1; e < entries + count; e++) {
        bool named = strncmp(e->contender->name, row->baseline, strlen(row->baseline)) == 0;
        if (named && (!baseline || e->figure < baseline->figure)) baseline = e;
    }
    printf("{\"name\":\"%s\",\"entities\":%zu,\"ours\":%.4g,", row->name, size.entities, entries[0].figure);
    if (baseline) {
        printf("\"baseline\":%.4g,\"baseline_name\":\"%s\",\"ratio\":%.3g,", baseline->figure,
               baseline->contender->name, entries[0].figure / baseline->figure);
    } else {
        printf("\"baseline\":null,\"baseline_name\":\"%s\",\"ratio\":null,", row->baseline);
    }
    for (const bench_target *target = row->targets; target < row->targets + MOST_TARGETS; target++)
        if (target->entities == size.entities) printf("\"target\":%g,", target->ratio);
    printf("\"unit\":\"%s\",\"contenders\":{", units[row->unit]);
    for (size_t i = 0; i < count; i++)
        printf("%s\"%s\":%.4g", i ? "," : "", entries[i].contender->name, entries[i].figure);
    printf("}}\n");
}

static int run_row(const bench_row *row, bench_size size, const bench_contender *const *lists) {
    entry entries[MOST_CONTENDERS];
    size_t count = 0;
    for (; *lists; lists++) {
        for (const bench_contender *contender = *lists; contender->row && count < MOST_CONTENDERS; contender++) {
            if (strcmp(contender->row, row->name) != 0) continue;
            if (strncmp(contender->name, "EnTT", 4) == 0 && size.entities > MOST_ENTT_ENTITIES) continue;
            double before = resident_bytes();
            entry *e = &entries[count++];
            e->contender = contender;
            e->state = contender->create(size);
            e->figure = (resident_bytes() - before) / (double)size.entities;
        }
    }
    if (count == 0) return 1;
    if (row->unit != BYTES_PER_ENTITY) {
        time_entries(entries, count, (double)(row->unit == PER_VARIETY ? size.variety : size.entities));
    }
    bool agree = results_agree(entries, count);
    if (agree) print_row(row, size, entries, count);
    for (size_t i = 0; i < count; i++) entries[i].contender->destroy(entries[i].state);
    return agree ? 0 : 1;
}

int bench_main(int argc, char **argv, const bench_contender *const *lists) {
    for (const bench_row *row = bench_rows; row->name && argc >= 3; row++) {
        if (strcmp(row->name, argv[1]) != 0) continue;
        bench_size size = {strtoul(argv[2], NULL, 10), argc > 3 ? strtoul(argv[3], NULL, 10) : row->variety};
        if (size.entities > 0 && (size.variety > 0 || row->variety == 0)) return run_row(row, size, lists);
    }
    fprintf(stderr, "usage: %s ROW ENTITIES [VARIETY]\nrows:", argv[0]);
    for (const bench_row *row = bench_rows; row->name; row++) fprintf(stderr, " %s", row->name);
    fprintf(stderr, "\n");
    return 2;
}
