/* Heapsort. */
#include "base/sort.h"

/* Places `item` in the heap whose root is vacant. */
static void sift_down(void **items, size_t root, size_t count, void *item, tw_precedes_function *precedes) {
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        if (child + 1 < count && precedes(items[child], items[child + 1])) child++;
        if (!precedes(item, items[child])) break;
        items[root] = items[child];
    }
    items[root] = item;
}

void tw_sort(void **items, size_t count, tw_precedes_function *precedes) {
    size_t ordered = 1;
    while (ordered < count && !precedes(items[ordered], items[ordered - 1])) ordered++;
    if (ordered >= count) return;
    for (size_t root = count / 2; root-- > 0;) sift_down(items, root, count, items[root], precedes);
    while (--count) {
        void *last = items[count];
        items[count] = items[0];
        sift_down(items, 0, count, last, precedes);
    }
}
