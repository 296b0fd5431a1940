/* Writes a value tree as MessagePack, with msgpack-c's packer. */
#include <inttypes.h>
#include <msgpack.h>
#include <stdio.h>
#include <string.h>

#include "codec/formats.h"
#include "value/node.h"

static int append(void *out, const char *data, size_t size) {
    tw_bytes_append(out, data, size);
    return 0;
}

static void pack_string(msgpack_packer *packer, const char *text, size_t size) {
    if (tw_utf8_valid_prefix(text, size) == size) {
        msgpack_pack_str(packer, size);
        msgpack_pack_str_body(packer, text, size);
        return;
    }
    tw_bytes repaired = {0};
    tw_utf8_repair(text, size, &repaired);
    if (repaired.failed) ((tw_bytes *)packer->data)->failed = true;
    else pack_string(packer, (const char *)repaired.data, repaired.size);
    tw_bytes_free(&repaired);
}

static void pack_integer(msgpack_packer *packer, const tw_value *value) {
    char digits[24];
    if (value->kind == TW_VALUE_UINT && value->verbatim) {
        msgpack_pack_uint64(packer, value->unsigned_integer);
    } else if (value->kind == TW_VALUE_UINT) {
        pack_string(packer, digits, (size_t)snprintf(digits, sizeof digits, "%" PRIu64, value->unsigned_integer));
    } else if (!value->verbatim &&
               (value->integer > TW_VALUE_SAFE_INTEGER || value->integer < -TW_VALUE_SAFE_INTEGER)) {
        pack_string(packer, digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, value->integer));
    } else {
        msgpack_pack_int64(packer, value->integer);
    }
}

static void pack(msgpack_packer *packer, const tw_value *value) {
    switch (tw_value_kind_of(value)) {
    case TW_VALUE_NULL: msgpack_pack_nil(packer); break;
    case TW_VALUE_BOOL: value->truth ? msgpack_pack_true(packer) : msgpack_pack_false(packer); break;
    case TW_VALUE_INT:
    case TW_VALUE_UINT: pack_integer(packer, value); break;
    case TW_VALUE_F32: msgpack_pack_float(packer, value->f32); break;
    case TW_VALUE_F64: msgpack_pack_double(packer, value->f64); break;
    case TW_VALUE_STRING: pack_string(packer, value->bytes, value->count); break;
    case TW_VALUE_BINARY:
        msgpack_pack_bin(packer, value->count);
        msgpack_pack_bin_body(packer, value->bytes, value->count);
        break;
    case TW_VALUE_ARRAY:
        msgpack_pack_array(packer, value->count);
        for (uint32_t i = 0; i < value->count; i++) pack(packer, value->entries[i].item);
        break;
    case TW_VALUE_MAP:
        msgpack_pack_map(packer, value->count);
        for (uint32_t i = 0; i < value->count; i++) {
            pack_string(packer, value->entries[i].key, strlen(value->entries[i].key));
            pack(packer, value->entries[i].item);
        }
        break;
    }
}

void tw_msgpack_write(const tw_value *value, tw_bytes *out) {
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, append);
    pack(&packer, value);
}
