#include "report/table_private.h"

#include <csv.h>
#include <stdio.h>
#include <string.h>

/* Control characters would move a terminal's cursor and are not allowed in XML, and those that
 * override the direction of writing would reorder a row's figures. */
char *document_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '\n' || c == '\r' || c == '\t')
            c = ' ';
        else if (g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) ||
                 (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff)
            c = 0xfffd;
        g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

static void escape_markdown(GString *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        /* Inside a word an underscore means nothing, and workloads' names are full of them. */
        bool in_word = *c == '_' && c > text && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        if (*c == '<' || *c == '>' || *c == '&')
            g_string_append(out, *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;");
        else if (strchr("\\`*_[]|~#$", *c) && !in_word)
            g_string_append_c(g_string_append_c(out, '\\'), *c);
        else
            g_string_append_c(out, *c);
    }
}

/* Whether a spreadsheet would run the text. Leading apostrophes are skipped, so that such a text
 * gets one more and a reader can always take one off. A signed number is no formula. */
static bool is_formula(const char *text)
{
    const char *start = text + strspn(text, "' ");
    if (!*start || !strchr("=+-@", *start))
        return false;
    char *end;
    g_ascii_strtod(text, &end);
    return end == text || !g_ascii_isdigit(end[-1]) || (*end && !g_str_equal(end, "%"));
}

static void escape_csv(GString *out, const char *text)
{
    g_autofree char *field = g_strconcat(is_formula(text) ? "'" : "", text, NULL);
    if (!strpbrk(field, ",;\"")) {
        g_string_append(out, field);
        return;
    }
    size_t size = csv_write(NULL, 0, field, strlen(field));
    g_string_set_size(out, out->len + size);
    csv_write(out->str + out->len - size, size, field, strlen(field));
}

void document_escape(GString *out, Format format, const char *text)
{
    g_autofree char *safe = document_printable(text);
    if (format == FORMAT_MARKDOWN) {
        escape_markdown(out, safe);
    } else if (format == FORMAT_CSV) {
        escape_csv(out, safe);
    } else if (format == FORMAT_HTML) {
        g_autofree char *escaped = g_markup_escape_text(safe, -1);
        g_string_append(out, escaped);
    } else {
        g_string_append(out, safe);
    }
}

typedef enum { BLOCK_HEADING, BLOCK_LINE, BLOCK_TABLE } BlockKind;

typedef struct {
    BlockKind kind;
    char *text;
    Table *table;
} Block;

struct Document {
    GPtrArray *blocks;
};

static void block_free(void *data)
{
    Block *block = data;
    g_free(block->text);
    g_clear_pointer(&block->table, table_free);
    g_free(block);
}

Document *document_new(void)
{
    Document *document = g_new(Document, 1);
    document->blocks = g_ptr_array_new_with_free_func(block_free);
    return document;
}

void document_free(Document *document)
{
    if (!document)
        return;
    g_ptr_array_unref(document->blocks);
    g_free(document);
}

static Block *add_block(Document *document, BlockKind kind, char *text)
{
    Block *block = g_new0(Block, 1);
    block->kind = kind;
    block->text = text;
    g_ptr_array_add(document->blocks, block);
    return block;
}

void document_heading(Document *document, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_block(document, BLOCK_HEADING, g_strdup_vprintf(format, values));
    va_end(values);
}

void document_line(Document *document, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_block(document, BLOCK_LINE, g_strdup_vprintf(format, values));
    va_end(values);
}

Table *document_table(Document *document)
{
    return add_block(document, BLOCK_TABLE, NULL)->table = table_new();
}

typedef struct {
    const char *before;
    const char *between; /* in place of `after` and `before`, where two such blocks meet; or NULL */
    const char *after;
} Markup;

static const struct {
    Markup markdown, html;
} markups[] = {
    [BLOCK_HEADING] = {{"### ", NULL, "\n"}, {"<h3>", NULL, "</h3>\n"}},
    [BLOCK_LINE] = {{"", "  \n", "\n"}, {"<p>", "<br>\n", "</p>\n"}},
};

/* Writes the first block, and those that join it. Returns how many that is. */
static guint write_marked_up(const Screen *screen, Block *const *blocks, guint count)
{
    BlockKind kind = blocks[0]->kind;
    bool is_html = screen->format == FORMAT_HTML;
    Markup markup = is_html ? markups[kind].html : markups[kind].markdown;
    guint done = 0;
    do {
        const char *text = blocks[done]->text;
        g_string_append(screen->out, done ? markup.between : markup.before);
        /* At the start of a line these would make a list or underline a heading. */
        if (!is_html && kind == BLOCK_LINE && *text && strchr("-+=", *text))
            g_string_append_c(screen->out, '\\');
        document_escape(screen->out, screen->format, text);
    } while (++done < count && markup.between && blocks[done]->kind == kind);
    g_string_append(screen->out, markup.after);
    return done;
}

static bool has_empty_line_between(Format format, const Block *above, const Block *block)
{
    if (format != FORMAT_TEXT)
        return format == FORMAT_MARKDOWN;
    return above->kind == BLOCK_HEADING ? block->kind == BLOCK_HEADING
                                        : above->kind != BLOCK_LINE || block->kind != BLOCK_LINE;
}

static void render(const Document *document, const Screen *screen)
{
    Block *const *blocks = (Block *const *)document->blocks->pdata;
    guint count = document->blocks->len, tables = 0;
    for (guint i = 0, done; i < count; i += done) {
        done = 1;
        if (i > 0 && has_empty_line_between(screen->format, blocks[i - 1], blocks[i]))
            g_string_append_c(screen->out, '\n');
        if (blocks[i]->table) {
            table_render(blocks[i]->table, screen, tables++ == 0);
        } else if (screen->format == FORMAT_TEXT) {
            g_autofree char *text = document_printable(blocks[i]->text);
            screen_write(screen, text, 0, blocks[i]->kind == BLOCK_HEADING);
        } else if (screen->format != FORMAT_CSV) {
            done = write_marked_up(screen, blocks + i, count - i);
        }
    }
}

void document_render(const Document *document, Format format, GString *out)
{
    render(document, &(Screen){out, format});
}

void document_print(const Document *document, Format format)
{
    g_autoptr(GString) out = g_string_new(NULL);
    bool is_text = format == FORMAT_TEXT;
    render(document, &(Screen){out, format, is_text ? terminal_width(stdout) : 0,
                               is_text && terminal_has_color(stdout)});
    fputs(out->str, stdout);
}

void document_print_json(const json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
}
