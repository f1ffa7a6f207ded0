#include "report/document.h"
#include "support/unit.h"

static void assert_rendered(const Document *document, Format format, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    document_render(document, format, out);
    assert_string_equal(out->str, expected);
}

static void each_format_lays_out_a_document(void **state)
{
    (void)state;
    g_autoptr(Document) document = document_new();
    document_heading(document, "Title");
    document_line(document, "one");
    document_line(document, "- two");
    Table *table = document_table(document);
    table_column(table, ALIGN_LEFT, "name");
    table_column(table, ALIGN_RIGHT, "unused");
    table_column(table, ALIGN_RIGHT, "tps");
    table_text(table, "日本語");
    table_number(table, NAN, 2);
    table_number(table, 5018.11, 1);
    table_text(table, "e\u0301");
    table_text(table, "%s", "");
    table_number(table, -0.1 - 0.2, 1);

    assert_rendered(document, FORMAT_TEXT,
                    "Title\none\n- two\n\n"
                    "name       tps\n"
                    "------  ------\n"
                    "日本語  5018.1\n"
                    "e\u0301         -0.3\n");
    assert_rendered(document, FORMAT_MARKDOWN,
                    "### Title\n\none  \n\\- two\n\n"
                    "| name   |    tps |\n"
                    "| ------ | -----: |\n"
                    "| 日本語 | 5018.1 |\n"
                    "| e\u0301      |   -0.3 |\n");
    assert_rendered(document, FORMAT_CSV,
                    "name,unused,tps\n日本語,,5018.11\ne\u0301,,-0.30000000000000004\n");
    g_autoptr(GString) html = g_string_new(NULL);
    document_render(document, FORMAT_HTML, html);
    assert_non_null(strstr(html->str, "<p>one<br>\n- two</p>"));
    assert_non_null(strstr(html->str, "<tr><td>日本語</td><td class=\"number\">5018.1</td></tr>"));
}

static void text_stays_text(void **state)
{
    (void)state;
    static const struct {
        Format format;
        const char *text;
        const char *escaped;
    } cases[] = {
        {FORMAT_TEXT, "a\x1b[2Jb\n\xc2\x9b", "a\ufffd[2Jb \ufffd"},
        {FORMAT_TEXT, "bad \xff", "bad \ufffd"},
        {FORMAT_HTML, "<b>\"&\x01", "&lt;b&gt;&quot;&amp;\ufffd"},
        {FORMAT_MARKDOWN, "<b>|*x* _y_ [a](b)", "&lt;b&gt;\\|\\*x\\* \\_y\\_ \\[a\\](b)"},
        {FORMAT_MARKDOWN, "oltp_read_only", "oltp_read_only"},
        {FORMAT_CSV, "=1+1", "'=1+1"},
        {FORMAT_CSV, " @SUM(A1)", "' @SUM(A1)"},
        {FORMAT_CSV, "\t=1", "' =1"},
        {FORMAT_CSV, "'=1", "''=1"},
        {FORMAT_CSV, "-1+1", "'-1+1"},
        {FORMAT_CSV, "-inf", "'-inf"},
        {FORMAT_CSV, "-19.2", "-19.2"},
        {FORMAT_CSV, "+1.5%", "+1.5%"},
        {FORMAT_CSV, "a,\"b\"", "\"a,\"\"b\"\"\""},
        {FORMAT_CSV, "a;=1", "\"a;=1\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        document_escape(out, cases[i].format, cases[i].text);
        assert_string_equal(out->str, cases[i].escaped);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_lays_out_a_document),
        cmocka_unit_test(text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
