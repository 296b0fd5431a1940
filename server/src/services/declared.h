/* The services that a world's game has declared. A service's place among them is its id as an author. */
#pragma once

#include <tickwire/service.h>

typedef struct tw_declared_services {
    char names[TW_MAX_SERVICES][TW_MAX_SERVICE_NAME + 1];
    uint32_t count;
} tw_declared_services;

/* Never NULL. A job may call it. */
const tw_declared_services *tw_declared_services_of(const tw_world *world);
/* The place of that name, or `count`. */
uint32_t tw_declared_services_find(const tw_declared_services *declared, const char *name);

/* Whether the first `length` bytes can be a service's name. */
bool tw_service_name_is_valid(const char *name, size_t length);
