/* Writes metrics in Prometheus's text format. Names get the prefix "tickwire_"; a counter's ends in "_total". */
#pragma once

#include <tickwire/codec.h>

/* A whole metric with one sample. */
void tw_metrics_counter(tw_bytes *out, const char *name, const char *help, double number);
void tw_metrics_gauge(tw_bytes *out, const char *name, const char *help, double number);

/* The head of a metric with several samples. `type` is "counter", "gauge" or "histogram". */
void tw_metrics_begin(tw_bytes *out, const char *name, const char *type, const char *help);
/* One sample, with one label whose value is escaped, or with none if `label` is NULL. */
void tw_metrics_sample(tw_bytes *out, const char *name, const char *label, const char *label_value, double number);
