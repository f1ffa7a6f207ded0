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

typedef struct {
    BlockKind kind;
    GString *text;
    Table *table;
    Figure figure;
} Block;

struct Document {
    GPtrArray *blocks;
    GStringChunk *figure_texts;
};

static void block_free(void *data)
{
    Block *block = data;
    g_string_free(block->text, true);
    g_clear_pointer(&block->table, table_free);
    g_clear_pointer(&block->figure.legend, g_ptr_array_unref);
    g_free(block);
}

Document *document_new(void)
{
    Document document = {g_ptr_array_new_with_free_func(block_free), g_string_chunk_new(BUFSIZ)};
    return g_memdup2(&document, sizeof document);
}

void document_free(Document *document)
{
    g_ptr_array_unref(document->blocks);
    g_string_chunk_free(document->figure_texts);
    g_free(document);
}

static Block *add_block(Document *document, BlockKind kind)
{
    Block *block = g_memdup2(&(Block){kind, g_string_new(NULL)}, sizeof *block);
    g_ptr_array_add(document->blocks, block);
    return block;
}

GString *document_add(Document *document, BlockKind kind, const char *format, ...)
{
    GString *text = add_block(document, kind)->text;
    va_list values;
    va_start(values, format);
    g_string_vprintf(text, format, values);
    va_end(values);
    return text;
}

Table *document_table(Document *document)
{
    return add_block(document, BLOCK_TABLE)->table = table_new();
}

void document_figure(Document *document, Figure figure)
{
    figure.title = g_string_chunk_insert(document->figure_texts, figure.title);
    figure.svg = g_string_chunk_insert(document->figure_texts, figure.svg);
    figure.html = figure.html ? g_string_chunk_insert(document->figure_texts, figure.html) : NULL;
    figure.legend = figure.legend ? g_ptr_array_ref(figure.legend) : NULL;
    add_block(document, BLOCK_FIGURE)->figure = figure;
}

guint document_length(const Document *document)
{
    return document->blocks->len;
}

Figure *document_figure_at(const Document *document, guint index)
{
    Block *block = document->blocks->pdata[index];
    return block->kind == BLOCK_FIGURE ? &block->figure : NULL;
}

void document_truncate(Document *document, guint length)
{
    g_ptr_array_set_size(document->blocks, (int)length);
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
    [BLOCK_TITLE] = {{"# ", NULL, "\n"}, {"<h1>", NULL, "</h1>\n"}},
    [BLOCK_SECTION] = {{"## ", NULL, "\n"}, {"<h2>", NULL, "</h2>\n"}},
    [BLOCK_ANSWER] = {{"**", "**", "\n"}, {"<p class=\"answer\"><strong>", "</strong>", "</p>\n"}},
    [BLOCK_CAVEAT] = {{"> ", NULL, "\n"}, {"<p class=\"caveat\">", NULL, "</p>\n"}},
    [BLOCK_HINT] = {{"", NULL, "\n"}, {"<p class=\"hint\">", NULL, "</p>\n"}},
    /* Markdown gets an indented block, as no text can end one early. */
    [BLOCK_CODE] = {{"    ", "\n    ", "\n"}, {"<pre>", "\n", "\n</pre>\n"}},
    [BLOCK_FOOTER] = {{"", NULL, "\n"}, {"<footer>", NULL, "</footer>\n"}},
};

/* Writes the first block, and those that join it. Returns how many that is. */
static guint write_marked_up(const Screen *screen, Block *const *blocks, guint count)
{
    BlockKind kind = blocks[0]->kind;
    bool is_html = screen->format == FORMAT_HTML;
    Markup markup = is_html ? markups[kind].html : markups[kind].markdown;
    guint done = 0;
    do {
        const char *text = blocks[done]->text->str;
        g_string_append(screen->out, done ? markup.between : markup.before);
        /* At the start of a line these would make a list or underline a heading. */
        if (!is_html && kind == BLOCK_LINE && *text && strchr("-+=", *text))
            g_string_append_c(screen->out, '\\');
        document_escape(screen->out, kind == BLOCK_CODE && !is_html ? FORMAT_TEXT : screen->format,
                        text);
    } while (++done < count && markup.between && blocks[done]->kind == kind);
    g_string_append(screen->out, markup.after);
    return done;
}

/* The same for a figure and the rest of its grid. */
static guint write_figures(const Screen *screen, Block *const *blocks, guint count)
{
    g_autofree const Figure **figures = g_new(const Figure *, count);
    guint done = 0;
    do
        figures[done] = &blocks[done]->figure;
    while (++done < count && figures[0]->layout == FIGURE_IN_GRID &&
           blocks[done]->figure.layout == FIGURE_IN_GRID);
    (screen->format == FORMAT_HTML ? figures_write_html : figures_write_markdown)(figures, done,
                                                                                  screen->out);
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
    const Block *above = NULL;
    guint count = document->blocks->len, tables = 0;
    for (guint i = 0, done; i < count; i += done) {
        const Block *block = blocks[i];
        done = 1;
        if (block->kind == BLOCK_HTML) {
            g_string_append(screen->out, screen->format == FORMAT_HTML ? block->text->str : "");
            continue;
        }
        if (above && has_empty_line_between(screen->format, above, block))
            g_string_append_c(screen->out, '\n');
        above = block;
        if (block->kind == BLOCK_TABLE)
            table_render(block->table, screen, tables++ == 0);
        else if (block->kind == BLOCK_FIGURE)
            done = write_figures(screen, blocks + i, count - i);
        else if (screen->format == FORMAT_TEXT)
            screen_write(screen, block->text->str, 0, block->kind == BLOCK_HEADING);
        else if (screen->format != FORMAT_CSV)
            done = write_marked_up(screen, blocks + i, count - i);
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
