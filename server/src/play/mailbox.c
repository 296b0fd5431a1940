/* A letter lies in a buffer as its struct, its text with the terminator, and its bytes. */
#include "play/mailbox.h"

#include <string.h>

void tw_mailbox_init(tw_mailbox *mailbox) {
    memset(mailbox, 0, sizeof *mailbox);
    pthread_mutex_init(&mailbox->mutex, NULL);
}

void tw_mailbox_destroy(tw_mailbox *mailbox) {
    pthread_mutex_destroy(&mailbox->mutex);
    tw_bytes_free(&mailbox->written);
    tw_bytes_free(&mailbox->posted);
    tw_bytes_free(&mailbox->taken);
}

size_t tw_letter_size(const tw_letter *letter) {
    return sizeof *letter + (letter->text ? strlen(letter->text) : 0) + 1 + letter->bytes.size;
}

/* After running out of memory: takes back all that follows `size`, so that the buffer can be used again. */
static bool settle(tw_bytes *bytes, size_t size) {
    if (!bytes->failed) return true;
    bytes->failed = false;
    bytes->size = size;
    return false;
}

bool tw_mailbox_write(tw_mailbox *mailbox, const tw_letter *letter) {
    size_t size = mailbox->written.size;
    const char *text = letter->text ? letter->text : "";
    tw_bytes_append(&mailbox->written, letter, sizeof *letter);
    tw_bytes_append(&mailbox->written, text, strlen(text) + 1);
    tw_bytes_append(&mailbox->written, letter->bytes.data, letter->bytes.size);
    return settle(&mailbox->written, size);
}

static void trade(tw_bytes *a, tw_bytes *b) {
    tw_bytes kept = *a;
    *a = *b;
    *b = kept;
}

bool tw_mailbox_post(tw_mailbox *mailbox) {
    if (!mailbox->written.size) return false;
    pthread_mutex_lock(&mailbox->mutex);
    size_t size = mailbox->posted.size;
    if (size) tw_bytes_append(&mailbox->posted, mailbox->written.data, mailbox->written.size);
    else trade(&mailbox->posted, &mailbox->written);
    if (settle(&mailbox->posted, size)) mailbox->written.size = 0;
    pthread_mutex_unlock(&mailbox->mutex);
    return true;
}

void tw_mailbox_take(tw_mailbox *mailbox) {
    mailbox->taken.size = mailbox->read = 0;
    pthread_mutex_lock(&mailbox->mutex);
    if (mailbox->posted.size) trade(&mailbox->posted, &mailbox->taken);
    pthread_mutex_unlock(&mailbox->mutex);
}

bool tw_mailbox_read(tw_mailbox *mailbox, tw_letter *letter) {
    if (mailbox->read == mailbox->taken.size) return false;
    const uint8_t *start = mailbox->taken.data + mailbox->read;
    memcpy(letter, start, sizeof *letter);
    letter->text = (const char *)start + sizeof *letter;
    letter->bytes.data = (const uint8_t *)letter->text + strlen(letter->text) + 1;
    mailbox->read += tw_letter_size(letter);
    return true;
}
