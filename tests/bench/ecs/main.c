/* bench_ecs: Tickwire beside plain arrays and, where it is installed, EnTT. */
#include "harness.h"

int main(int argc, char **argv) {
    static const bench_contender *const lists[] = {
        bench_tickwire_systems,
        bench_tickwire_structure,
        bench_tickwire_game,
        bench_arrays,
        bench_arrays_game,
#ifdef BENCH_WITH_ENTT
        bench_entt,
#endif
        NULL,
    };
    return bench_main(argc, argv, lists);
}
