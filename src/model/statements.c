#include "model/statements.h"

/* Every repeat stores the text, and an INSERT may spell out thousands of rows. */
enum { MAX_TEXT_BYTES = 500 };

GArray *statements_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(StatementTime));
}

StatementTime *statements_find(const GArray *statements, const StatementTime *like, guint from)
{
    for (guint i = 0; i < statements->len; i++) {
        StatementTime *own =
            &g_array_index(statements, StatementTime, (from + i) % statements->len);
        if (own->text == like->text && own->kind == like->kind)
            return own;
    }
    return NULL;
}

void statements_add(GArray *statements, const StatementTime *more, guint count)
{
    for (guint i = 0; i < count; i++) {
        StatementTime *own = statements_find(statements, &more[i], i);
        if (own) {
            own->count += more[i].count;
            own->total_us += more[i].total_us;
        } else {
            g_array_append_val(statements, more[i]);
        }
    }
}

const char *statements_text(const char *source)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *c = source; *c; c++) {
        if (text->len >= MAX_TEXT_BYTES && (*c & 0xC0) != 0x80) {
            g_string_append(text, "...");
            break;
        }
        if (!g_ascii_isspace(*c))
            g_string_append_c(text, *c);
        else if (text->len > 0 && c[1] && !g_ascii_isspace(c[1]))
            g_string_append_c(text, ' ');
    }
    return g_intern_string(text->str);
}

json_t *statements_json(const GArray *statements)
{
    json_t *json = json_array();
    FOR_EACH_STRUCT (const StatementTime, own, statements)
        json_array_append_new(json, json_pack("{so so sI so}", "kind", json_text(own->kind), "text",
                                              json_text(own->text), "count", (json_int_t)own->count,
                                              "mean_us", json_figure(own->total_us / own->count)));
    return json;
}

void statements_read(GArray *statements, const json_t *json)
{
    size_t i;
    const json_t *item;
    json_array_foreach (json, i, item) {
        double count = json_get_figure(item, "count");
        StatementTime own = {g_intern_string(json_get_text(item, "kind")),
                             g_intern_string(json_get_text(item, "text")), count,
                             count * json_get_figure(item, "mean_us")};
        if (own.kind && own.text && count > 0)
            g_array_append_val(statements, own);
    }
}
