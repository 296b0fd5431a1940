/* What a player can send: the message decoder, then the checks of a ticket or a row. What decodes must encode to
 * something that decodes to the same. */
#include <stdlib.h>
#include <string.h>

#include "play/verifier.h"

static const tw_row_field fields[] = {
    {"a", TW_ROW_F32, 0, 4, -1, 1}, {"b", TW_ROW_F64, 4, 1, -8, 8, 0.25}, {"c", TW_ROW_BOOL, 5, 1},
    {"d", TW_ROW_I64, 6, 8, -5, 5}, {"e", TW_ROW_STRING, 14, 6},          {"f", TW_ROW_ENTITY, 20, 8},
};
static const tw_row_type type = {"Input", fields, sizeof fields / sizeof *fields, 28};

static void require(bool truth) {
    if (!truth) abort();
}

static void check_ticket(const char *ticket) {
    static tw_ticket_verifier *verifier;
    tw_problem refusal;
    tw_play_port_desc port = {.ticket_secret = "0123456789abcdef0123456789abcdef"};
    if (!verifier) verifier = tw_ticket_verifier_create(&port, NULL, &refusal);
    tw_document *document = tw_document_create(0);
    tw_ticket_verify(verifier, ticket, "w", &(tw_room_terms){0}, document, &(tw_ticket_holder){0}, &refusal);
    tw_document_destroy(document);
}

static void check_contents(const tw_play_request *request) {
    tw_codec_error error;
    if (request->ticket) check_ticket(request->ticket);
    if (!tw_row_check(&type, request->row, &error)) return;
    for (uint32_t i = 0; i < type.field_count; i++) {
        double number = tw_row_get(&fields[i], request->row.data);
        require(fields[i].high == 0 || (number >= fields[i].low && number <= fields[i].high));
    }
    require(memchr(request->row.data + 14, 0, 6));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_document *document = tw_document_create(0);
    tw_play_request request, again;
    tw_codec_error error = {0};
    if (tw_play_request_decode(document, data, size, &request, &error)) {
        check_contents(&request);
        tw_bytes bytes = {0};
        tw_play_request_encode(&request, &bytes);
        require(tw_play_request_decode(document, bytes.data, bytes.size, &again, &error));
        require(again.kind == request.kind && again.number == request.number && again.time == request.time);
        require(again.row.size == request.row.size);
        tw_bytes_free(&bytes);
    } else {
        require(*error.message);
    }
    tw_document_destroy(document);
    return 0;
}
