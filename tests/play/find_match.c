/* find_match URL REQUEST: prints what tw_play_find_match gives, as JSON, for protocol/player-match. */
#include <stdio.h>
#include <string.h>
#include <tickwire/play_match.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    tw_document *document = tw_document_create(0);
    tw_match_desc desc = {argv[1], tw_codec_decode(document, TW_ENCODING_JSON, argv[2], strlen(argv[2]), 0, NULL)};
    tw_client_error error;
    const tw_value *match = tw_play_find_match(document, &desc, &error);
    tw_value *failure = tw_value_map(document);
    if (!match) tw_value_put_string(failure, "kind", error.kind);
    if (!match) tw_value_put_string(failure, "message", error.message);
    tw_bytes text = {0};
    if (tw_codec_encode(match ? match : failure, TW_ENCODING_JSON, &text)) puts((const char *)text.data);
    tw_bytes_free(&text);
    tw_document_destroy(document);
}
