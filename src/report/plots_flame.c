/* Differential flame graphs, as SVG without script. */
#include "analysis/stacks.h"
#include "report/plots.h"

#define WIDTH 1160.0
#define MIN_WIDTH 1.0
#define LETTER_WIDTH 6.7

enum { ROW_HEIGHT = 17, MAX_GRAPHS = 6, MAX_DEPTH = 100 };

/* A function as called by one chain of callers. Its times include what it calls. */
typedef struct {
    double us[SIDES];
    GTree *callees; /* from a frame to its Node */
} Node;

static int by_name(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    return strcmp(left, right);
}

static void node_free(void *node)
{
    g_tree_unref(((Node *)node)->callees);
    g_free(node);
}

static Node *node_new(void)
{
    Node *node = g_new0(Node, 1);
    node->callees = g_tree_new_full(by_name, NULL, g_free, node_free);
    return node;
}

static void add_stacks(Node *root, json_t *stacks, int side)
{
    FOR_EACH_MEMBER (stack, us, stacks) {
        g_auto(GStrv) frames = g_strsplit(stack, ";", MAX_DEPTH);
        Node *node = root;
        node->us[side] += json_number_value(us);
        for (char **frame = frames; *frame; frame++) {
            Node *callee = g_tree_lookup(node->callees, *frame);
            if (!callee)
                g_tree_insert(node->callees, g_strdup(*frame), callee = node_new());
            node = callee;
            node->us[side] += json_number_value(us);
        }
    }
}

typedef struct {
    GString *out;
    double total_us; /* the candidate's */
    int rows;
} Canvas;

typedef struct {
    const char *frame;
    const Node *node;
    double x;
    int depth;
} Box;

static double width_of(const Canvas *canvas, const Node *node)
{
    return WIDTH * node->us[CANDIDATE] / canvas->total_us;
}

/* A narrow box has few samples, so the colour goes by the change against the box's own time and a
 * fiftieth of the whole. */
static void add_colour(const Canvas *canvas, const Node *node)
{
    double growth = node->us[CANDIDATE] - node->us[REFERENCE];
    double size =
        fabs(growth) / (fmax(node->us[CANDIDATE], node->us[REFERENCE]) + canvas->total_us / 50);
    const char *name = size < 0.08 ? "same" : growth > 0 ? "worse" : "better";
    g_string_append_printf(canvas->out, "%s\" fill-opacity=\"%.2f", name, 0.12 + 0.7 * size);
}

static void draw(Canvas *canvas, const Box *box)
{
    GString *out = canvas->out;
    bool is_kernel;
    g_autofree char *symbol = stacks_symbol(box->frame, &is_kernel);
    double width = width_of(canvas, box->node);
    int y = -(box->depth + 1) * ROW_HEIGHT;
    canvas->rows = MAX(canvas->rows, box->depth + 1);
    document_escape(g_string_append(out, "<g><title>"), FORMAT_HTML, symbol);
    g_string_append_printf(out, "%s: from %.2f to %.2f µs</title><rect class=\"",
                           is_kernel ? " (kernel)" : "", box->node->us[REFERENCE],
                           box->node->us[CANDIDATE]);
    add_colour(canvas, box->node);
    g_string_append_printf(out, "\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>", box->x, y,
                           width, ROW_HEIGHT);
    long room = (long)((width - 6) / LETTER_WIDTH), length = g_utf8_strlen(symbol, -1);
    if (room >= 3) {
        g_autofree char *start = g_utf8_substring(symbol, 0, length > room ? room - 1 : length);
        g_string_append_printf(out, "<text%s x=\"%.1f\" y=\"%d\">",
                               is_kernel ? " class=\"kernel\"" : "", box->x + 3, y + 12);
        document_escape(out, FORMAT_HTML, start);
        g_string_append_printf(out, "%s</text>", length > room ? "…" : "");
    }
    g_string_append(out, "</g>\n");
}

static void draw_all(Canvas *canvas, const Node *root)
{
    g_autoptr(GArray) boxes = g_array_new(false, false, sizeof(Box));
    g_array_append_vals(boxes, &(Box){"all", root}, 1);
    for (guint i = 0; i < boxes->len; i++) {
        Box box = g_array_index(boxes, Box, i);
        draw(canvas, &box);
        for (GTreeNode *at = g_tree_node_first(box.node->callees); at; at = g_tree_node_next(at)) {
            Box callee = {g_tree_node_key(at), g_tree_node_value(at), box.x, box.depth + 1};
            box.x += width_of(canvas, callee.node);
            if (width_of(canvas, callee.node) >= MIN_WIDTH)
                g_array_append_val(boxes, callee);
        }
    }
}

static bool add_graph(const Findings *findings, const Row *row, Document *document)
{
    g_autoptr(json_t) before = stacks_per_transaction(row->cells[REFERENCE]);
    g_autoptr(json_t) after = stacks_per_transaction(row->cells[CANDIDATE]);
    if (!before || !after)
        return false;
    Node *root = node_new();
    add_stacks(root, before, REFERENCE);
    add_stacks(root, after, CANDIDATE);
    g_autoptr(GString) boxes = g_string_new(NULL);
    Canvas canvas = {boxes, root->us[CANDIDATE]};
    draw_all(&canvas, root);

    g_autofree char *name = identity_name(findings->identity, row->cells[REFERENCE]);
    g_autofree char *caption =
        g_strdup_printf("%s: %.1f µs of CPU per transaction in %s, against %.1f", name,
                        root->us[CANDIDATE], findings->candidate, root->us[REFERENCE]);
    int height = canvas.rows * ROW_HEIGHT;
    g_autofree char *svg = g_strdup_printf(
        "<g class=\"flame\" transform=\"translate(0 %d)\">\n%s</g>", height, boxes->str);
    document_figure(document, (Figure){caption, (int)WIDTH, height, svg, FIGURE_ALONE});
    node_free(root);
    return true;
}

static int worst_first(const void *left, const void *right)
{
    double a = (*(const Row *const *)left)->ratio, b = (*(const Row *const *)right)->ratio;
    return (a < b) - (a > b);
}

void plots_flame_graphs(const Findings *findings, Document *document)
{
    if (!findings->comparison)
        return;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_ptr_array_extend(rows, findings->comparison->sections[0].rows, NULL, NULL);
    g_ptr_array_sort(rows, worst_first);
    for (guint i = 0, drawn = 0; i < rows->len && drawn < MAX_GRAPHS; i++)
        drawn += add_graph(findings, rows->pdata[i], document);
}
