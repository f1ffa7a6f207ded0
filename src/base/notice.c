#include "base/notice.h"

#include "base/terminal.h"

enum { BAR_CELLS = 20, BAR_COLUMNS = BAR_CELLS + 8, INDENT = 2 };

static bool is_quiet;
static bool bar_is_drawn;

void notice_be_quiet(void)
{
    is_quiet = true;
}

/* A line with a word that cannot fit, such as a path, is left whole so that it can be copied. */
static void print_wrapped(const char *text, size_t width)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        bool can_fit = terminal_widest_part(*line, " ") <= width - INDENT;
        g_auto(GStrv) parts = terminal_wrap(*line, can_fit ? width : G_MAXSIZE, INDENT);
        for (char **part = parts; *part; part++)
            fprintf(stderr, "%*s%s\n", part == parts ? 0 : INDENT, "", *part);
    }
}

static void G_GNUC_PRINTF(2, 0) print_line(const char *prefix, const char *format, va_list values)
{
    g_autoptr(GString) text = g_string_new(prefix);
    g_string_append_vprintf(text, format, values);
    notice_progress_end();
    size_t width = terminal_width(stderr);
    if (width && g_utf8_validate(text->str, -1, NULL))
        print_wrapped(text->str, width);
    else
        fprintf(stderr, "%s\n", text->str);
}

void notice_say(const char *format, ...)
{
    if (is_quiet)
        return;
    va_list values;
    va_start(values, format);
    print_line("", format, values);
    va_end(values);
}

void notice_say_always(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line("", format, values);
    va_end(values);
}

void notice_warn(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line("warning: ", format, values);
    va_end(values);
}

bool notice_has_bar(void)
{
    return terminal_is_capable(stderr);
}

/* A line that wraps, or that moves the cursor, cannot be drawn over. */
static void append_cut(GString *out, const char *text, size_t width)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (size_t i = 0, length = terminal_fitting_bytes(valid, width); i < length; i++)
        g_string_append_c(out, g_ascii_iscntrl(valid[i]) ? ' ' : valid[i]);
}

void notice_progress(double done, const char *format, ...)
{
    if (is_quiet || !notice_has_bar())
        return;
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);

    size_t width = MAX(terminal_width(stderr), BAR_COLUMNS + 1) - 1;
    g_auto(GStrv) lines = g_strsplit(*text ? text : " ", "\n", 2);
    g_autoptr(GString) out = g_string_new(NULL);
    done = CLAMP(done, 0, 1);
    g_string_printf(out, "\r[%-*.*s] %3.0f%% ", BAR_CELLS, (int)(done * BAR_CELLS),
                    "####################", done * 100);
    append_cut(out, lines[0], width - BAR_COLUMNS);
    g_string_append(out, "\033[J");
    if (lines[1]) {
        append_cut(g_string_append(out, "\r\n"), lines[1], width);
        g_string_append(out, "\033[A\r");
    }
    fputs(out->str, stderr);
    bar_is_drawn = true;
}

void notice_progress_end(void)
{
    /* It steps right first: tmux saves the screen to its history when erased from the corner. */
    if (bar_is_drawn)
        fputs("\r\033[K\033[C\033[J\r", stderr);
    bar_is_drawn = false;
}
