/* Messages that are put together piece by piece. */
#pragma once

#include "base/platform.h"

#include <stdarg.h>
#include <stddef.h>

/* Appends to the string in `text`, cutting what does not fit in `size` bytes at the edge of a UTF-8 character. */
void tw_text_append(char *text, size_t size, const char *format, ...) TW_PRINTF(3);
void tw_text_append_list(char *text, size_t size, const char *format, va_list arguments);

/* Whether it has 1 to TW_MAX_NAME bytes of valid UTF-8. */
bool tw_text_is_name(const char *text);

/* Whether it is such a name of letters, digits and underscores, with no digit first. */
bool tw_text_is_identifier(const char *text);
