/* What the files of IO share. io.h has the rules for a stream's buffers. */
#ifndef PRONG_VM_CORE_IO_INTERNAL_H
#define PRONG_VM_CORE_IO_INTERNAL_H

#include "vm/core/io/io.h"

/* io.c */

/* Every change goes through here, since an extension may be watching. */
void io_set_descriptor(struct io *io, int descriptor);

/* transfer.c */

enum io_behaviour io_behaviour(struct io *io);

/* One attempt, without waiting: -1 if the descriptor is not ready. A read gives 0 at the end. */
long io_try_read(struct io *io, char *target, long size);
long io_try_write(struct io *io, const char *bytes, long length);
long io_read_some(struct io *io, char *target, long size);
_Noreturn void io_raise_would_block(value class_name, const char *operation);

/* buffer.c */

static inline char *io_buffer_bytes(const struct io_buffer *buffer)
{
    return buffer->bytes + buffer->start;
}

void io_buffer_append(struct io_buffer *buffer, const char *bytes, long length);
void io_buffer_prepend(struct io_buffer *buffer, const char *bytes, long length);
void io_buffer_drop(struct io_buffer *buffer, long length);
void io_buffer_free(struct io_buffer *buffer);

/* read.c */

/* Adds to the input buffer. False at the end. */
bool io_fill(struct io *io);
/* Fills until the buffer holds `length` bytes. False if the stream ends first. */
bool io_fill_to(struct io *io, long length);
void io_skip(struct io *io, long length);
value io_take(struct io *io, long length);
/* Moves the file's position back over what was read ahead, if it can be moved. */
void io_unread(struct io *io);
value io_read_method(value self, int argc, const value *argv);

/* print.c */

/* Sets `$.`. */
void io_set_last_line_number(long number);

/* write.c */

/* Writes what it can of the output buffer and drops the rest. It touches no value and does not raise. */
void io_flush_finally(struct io *io);
value io_write_method(value self, int argc, const value *argv);

/* encoding.c */

int io_external_encoding(const struct io *io);
/* Labels bytes that were read, and converts them as the stream asks. */
value io_decode(const struct io *io, value string);
value io_encode(const struct io *io, value string);
/* From Encodings, names or nil; or from "external:internal" alone. Returns IO_DETECT_BOM or 0. */
unsigned io_parse_encodings(struct io_encodings *encodings, value external, value internal);
/* Takes String#encode's options from `options`, and returns `flags` with what they imply. */
unsigned io_parse_conversion(struct io_encodings *encodings, unsigned flags, value options);
/* Skips a byte order mark, and adopts its encoding. False if there is none. */
bool io_detect_bom(struct io *io);

/* open.c */

int io_open_path(value path, int open_flags, mode_t permissions);

void io_define_attributes(void);
void io_define_encoding(void);
void io_define_lines(void);
void io_define_memory(void);
void io_define_open(void);
void io_define_position(void);
void io_define_print(void);
void io_define_read(void);
void io_define_reopen(void);
void io_define_select(void);
void io_define_write(void);

#endif
