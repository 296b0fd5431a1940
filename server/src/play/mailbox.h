/* Letters from one thread to another, each about one line. They are packed into buffers that the two threads trade, so
 * that the mail allocates nothing once it is steady. The senders bound it. */
#pragma once

#include <pthread.h>
#include <tickwire/play_wire.h>

typedef struct tw_letter {
    struct tw_line *line;
    int kind;
    uint64_t number;
    const char *text; /* Never NULL once read. */
    tw_play_span bytes;
} tw_letter;

typedef struct tw_mailbox {
    pthread_mutex_t mutex;
    tw_bytes written; /* The sender's. */
    tw_bytes posted;
    tw_bytes taken; /* The reader's. */
    size_t read;
} tw_mailbox;

void tw_mailbox_init(tw_mailbox *mailbox);
void tw_mailbox_destroy(tw_mailbox *mailbox);

/* For the sender. Writing is false when out of memory; posting, if nothing was written. */
bool tw_mailbox_write(tw_mailbox *mailbox, const tw_letter *letter);
bool tw_mailbox_post(tw_mailbox *mailbox);

/* For the reader: takes what has been posted, and then reads it, a letter at a time. */
void tw_mailbox_take(tw_mailbox *mailbox);
bool tw_mailbox_read(tw_mailbox *mailbox, tw_letter *letter);

/* The room that a letter takes. */
size_t tw_letter_size(const tw_letter *letter);
