/* Parsing a whole scenario. */
#include "scenario/parser.h"

/* In the order of their numbers. */
static const char *const predefined[] = {"",      "client_id", "random_seed", "default_seed",
                                         "scale", "threads",   "mysql",       "pgsql",
                                         "redis", "row",       "batch"};

Items *parse_new_items(Parser *parser)
{
    Items *items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_ptr_array_add(parser->syntax->lists, items);
    return items;
}

bool parse_file(Parser *parser, const SourceFile *file)
{
    parser->cursor = (Place){file, file->text, 1};
    parser->counted = file->text;
    bool is_sql = parser->sources->dialect == DIALECT_SQL;
    for (;; parser->syntax->progress++) {
        const char *at = parser->cursor.at += strspn(parser->cursor.at, " \t\r\n\f\v");
        if (!*at)
            break;
        bool is_directive = *at == '\\' && !(is_sql && at[1] == ';');
        if (!(is_directive ? parse_directive : is_sql ? parse_sql : parse_command)(parser))
            return false;
    }
    if (!parse_sql_end(parser, NULL))
        return false;
    if (parser->depth == parser->outer_depth)
        return true;
    const Block *block = &parser->blocks[parser->depth - 1];
    return place_error(block->place, &parser->syntax->error, "\\%s without \\end%s", block->opener,
                       block->opener);
}

/* The first transaction is what stands outside all sections, as a pgbench script does. */
static bool settle_transactions(Syntax *syntax)
{
    const TransactionSyntax *loose = g_ptr_array_index(syntax->transactions, 0);
    if (syntax->transactions->len == 1) {
        size_t items = syntax->tables->len;
        for (guint i = 0; i < syntax->lists->len; i++)
            items += ((Items *)g_ptr_array_index(syntax->lists, i))->len;
        return items > syntax->lets->len ||
               place_error(loose->place, &syntax->error, "the scenario has no statements");
    }
    if (loose->items->len)
        return place_error(syntax_item(loose->items, 0)->place, &syntax->error,
                           "this belongs to no \\transaction: move it into one, or use \\let for "
                           "a value that all of them share");
    g_ptr_array_remove_index(syntax->transactions, 0);
    return true;
}

static Syntax *syntax_new(void)
{
    Syntax *syntax = g_new0(Syntax, 1);
    syntax->arena = arena_new();
    syntax->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    syntax->variables = g_ptr_array_new();
    syntax->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    syntax->parameters = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    syntax->transactions = g_ptr_array_new();
    syntax->tables = g_ptr_array_new();
    syntax->digest = g_checksum_new(G_CHECKSUM_SHA256);
    return syntax;
}

static void capture_clear(void *capture)
{
    g_hash_table_unref(((Capture *)capture)->names);
}

Syntax *syntax_parse(Sources *sources, const SourceFile *file, const char *name, bool mysql_quoting)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(bool));
    g_autoptr(GArray) captures = g_array_new(FALSE, FALSE, sizeof(Capture));
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    g_array_set_clear_func(captures, capture_clear);
    Syntax *syntax = syntax_new();
    Parser parser = {.syntax = syntax,
                     .sources = sources,
                     .mysql_quoting = mysql_quoting,
                     .cursor = {file, file->text, 1},
                     .counted = file->text,
                     .bytes = strlen(file->text),
                     .in_transaction = true,
                     .statement = {.text = text, .words = words, .results = results},
                     .captures = captures,
                     .columns = columns};

    for (uint32_t i = 0, number; i < G_N_ELEMENTS(predefined); i++)
        parser_variable(&parser, predefined[i], predefined[i] + strlen(predefined[i]), &number);
    syntax->lets = parse_new_items(&parser);
    for (size_t i = 0; i < G_N_ELEMENTS(syntax->sections); i++)
        syntax->sections[i] = parse_new_items(&parser);
    TransactionSyntax *loose = arena_make(syntax->arena, TransactionSyntax, 1);
    *loose = (TransactionSyntax){name, parse_constant(&parser, file->text, value_integer(1)), NULL,
                                 parse_new_items(&parser), parser.cursor};
    g_ptr_array_add(syntax->transactions, loose);
    parser.items = loose->items;

    if (parse_file(&parser, file) && settle_transactions(syntax))
        parse_resolve_captures(&parser);
    return syntax;
}

void syntax_free(Syntax *syntax)
{
    if (!syntax)
        return;
    g_ptr_array_unref(syntax->lists);
    g_ptr_array_unref(syntax->variables);
    g_hash_table_unref(syntax->numbers);
    g_array_unref(syntax->parameters);
    g_ptr_array_unref(syntax->transactions);
    g_ptr_array_unref(syntax->tables);
    g_checksum_free(syntax->digest);
    g_clear_error(&syntax->error);
    g_ptr_array_unref(syntax->arena);
    g_free(syntax);
}
