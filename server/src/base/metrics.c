/* Prometheus's text format. */
#include "base/metrics.h"

#include <locale.h>

void tw_metrics_begin(tw_bytes *out, const char *name, const char *type, const char *help) {
    tw_bytes_format(out, "# HELP tickwire_%s %s\n# TYPE tickwire_%s %s\n", name, help, name, type);
}

static void write_label(tw_bytes *out, const char *label, const char *label_value) {
    tw_bytes_format(out, "{%s=\"", label);
    for (const char *at = label_value; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n') tw_bytes_append(out, "\\", 1);
        tw_bytes_append(out, *at == '\n' ? "n" : at, 1);
    }
    tw_bytes_append(out, "\"}", 2);
}

void tw_metrics_sample(tw_bytes *out, const char *name, const char *label, const char *label_value, double number) {
    tw_bytes_format(out, "tickwire_%s", name);
    if (label) write_label(out, label, label_value);

    /* A host program may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t before = uselocale(plain);
    tw_bytes_format(out, " %.15g\n", number);
    uselocale(before);
    if (plain) freelocale(plain);
}

void tw_metrics_counter(tw_bytes *out, const char *name, const char *help, double number) {
    tw_metrics_begin(out, name, "counter", help);
    tw_metrics_sample(out, name, NULL, NULL, number);
}

void tw_metrics_gauge(tw_bytes *out, const char *name, const char *help, double number) {
    tw_metrics_begin(out, name, "gauge", help);
    tw_metrics_sample(out, name, NULL, NULL, number);
}
