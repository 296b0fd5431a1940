/* The head of an HTTP request: any bytes give a refusal, or a path that cannot lead out of its folder. */
#include <assert.h>
#include <string.h>

#include "net/head.h"
#include "net/proxies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_head head;
    tw_problem refusal;
    size_t head_size = tw_head_measure(data, size);
    assert(head_size <= size);
    if (!head_size) return 0;
    if (!tw_head_parse(data, head_size, &head, &refusal)) {
        assert(refusal.code == 400 || refusal.code == 431);
        return 0;
    }
    const char *last = strrchr(head.path, '/');
    assert(!head.path[0] || (head.path[0] == '/' && strcmp(last, "/..") != 0));
    assert(!strstr(head.path, "/../") && !strstr(head.path, "//"));

    tw_proxies proxies;
    if (!tw_proxies_parse(head.host, &proxies, &refusal)) tw_proxies_parse("::/0", &proxies, &refusal);
    tw_proxies_find_client(&proxies, in6addr_loopback, head.forwarded_for);
    return 0;
}
