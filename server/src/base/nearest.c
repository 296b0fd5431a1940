/* Edit distance between names, blind to case, with a swap of two neighbours counted as one edit. */
#include "base/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Only this much of a name is compared, which bounds the work for a hostile one. */
enum { COMPARED = 64, MOST_WORK = 400000 };

static bool same_letter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static size_t distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, COMPARED), b_length = strnlen(b, COMPARED);
    size_t rows[3][COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = smaller(smaller(row[j - 1], above[j]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            bool swapped = i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]);
            if (swapped) row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void tw_nearest_offer(tw_nearest *nearest, const char *candidate) {
    size_t wanted = strnlen(nearest->wanted, COMPARED), offered = strnlen(candidate, COMPARED);
    size_t fewest_edits = wanted > offered ? wanted - offered : offered - wanted;
    if (nearest->best[0] && (fewest_edits >= nearest->distance || nearest->work > MOST_WORK)) return;
    nearest->work += wanted * offered;
    size_t edits = distance(nearest->wanted, candidate);
    if (nearest->best[0] && edits >= nearest->distance) return;
    nearest->distance = edits;
    snprintf(nearest->best, sizeof nearest->best, "%s", candidate);
}

const char *tw_nearest_hint(tw_nearest *nearest) {
    if (!nearest->best[0]) return "";
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean '%s'?", nearest->best);
    return nearest->hint;
}
