/* Any bytes as a world file, and as one packed blob of it: reading ends in a recording or a reason. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/file.h"
#include "store/packing.h"

static void read_as_file(const uint8_t *data, size_t size) {
    char path[] = P_tmpdir "/tickwire-fuzz-XXXXXX";
    int descriptor = mkstemp(path);
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size) abort();
    close(descriptor);

    tw_problem problem = {.message = ""};
    tw_recording recording = {0};
    tw_file *file = tw_file_open(path, TW_FILE_READ, &problem);
    if (!(file && tw_file_read(file, &recording, &problem)) && !*problem.message) abort();
    tw_recording_free(&recording);
    tw_file_close(file);
    unlink(path);
}

/* The first byte is the stride. What packs must unpack to the same, and what does not pack must do no harm. */
static void read_as_blob(const uint8_t *data, size_t size) {
    tw_packer packer = {0}, unpacker = {0};
    tw_bytes unpacked = {0};
    size_t packed_size;
    const void *packed = tw_packer_pack(&packer, data, size, data[0], &packed_size);
    if (!tw_packer_unpack(&unpacker, packed, packed_size, data[0], &unpacked) || unpacked.size != size) abort();
    if (memcmp(unpacked.data, data, size) != 0) abort();
    tw_packer_unpack(&unpacker, data + 1, size - 1, data[0], &unpacked);
    tw_bytes_free(&unpacked);
    tw_packer_free(&packer);
    tw_packer_free(&unpacker);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as_file(data, size);
    if (size) read_as_blob(data, size);
    return 0;
}
