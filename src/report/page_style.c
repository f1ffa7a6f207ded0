/* The lines' colours are Okabe and Ito's, and the heat map runs from blue to orange, which the
 * colour-blind can tell apart. Nothing rests on colour alone: lines differ in dashes and markers,
 * and the heat map and the verdict are written out. */
#include "report/figure.h"

static const struct {
    const char *name;
    const char *light;
    const char *dark;
} colours[] = {
    {"page", "#fff", "#14181d"},          {"panel", "#f4f6f8", "#1e242c"},
    {"ink", "#1b2129", "#e8ebef"},        {"soft", "#56606d", "#a2acb9"},
    {"rule", "#dfe3e8", "#323b47"},       {"pass", "#0b6aa8", "#6cbcf0"},
    {"fail", "#b84300", "#ff9a5c"},       {"doubt", "#7a6200", "#e8d44d"},
    {"s0", "#0072b2", "#56b4e9"},         {"s1", "#d55e00", "#f5934a"},
    {"s2", "#009e73", "#35c79c"},         {"s3", "#b4558f", "#e09ac4"},
    {"s4", "#a87400", "#f0e442"},         {"s5", "#444", "#ccc"},
    {"worse", "230,110,20", "205,90,10"}, {"better", "40,140,220", "30,120,200"},
};

static const char figure_rules[] =
    "text{fill:var(--soft);font-size:11.5px}text.ink{fill:var(--ink)}\n"
    ".flame rect{stroke:var(--page)}.flame .same{fill:var(--soft)}\n"
    ".flame text{fill:var(--ink);font:11px monospace}.flame .kernel{font-style:italic}\n"
    "path{fill:none}\n"
    ".grid{stroke:var(--rule)}.axis{stroke:var(--soft)}\n"
    ".event{stroke:var(--ink);stroke-dasharray:2 3}\n"
    ".line,.bar{stroke:currentColor;stroke-linejoin:round;stroke-linecap:round}\n"
    ".line{stroke-width:2}.fine{stroke-width:1.5}\n"
    ".marker{fill:currentColor}\n"
    ".worse{fill:rgb(var(--worse))}.better{fill:rgb(var(--better))}\n"
    ".ok{color:var(--s0)}.slower{color:var(--s1)}.unclear{color:var(--soft)}\n"
    ".s0{color:var(--s0)}.s1{color:var(--s1)}.s2{color:var(--s2)}\n"
    ".s3{color:var(--s3)}.s4{color:var(--s4)}.s5{color:var(--s5)}\n"
    ".s1 .line{stroke-dasharray:6 4}.s2 .line{stroke-dasharray:1 4}\n"
    ".s3 .line{stroke-dasharray:8 4 1 4}.s4 .line{stroke-dasharray:13 5}\n"
    ".s5 .line{stroke-dasharray:3 7}\n";

static const char page_rules[] =
    "*{box-sizing:border-box}\n"
    "body{max-width:72rem;margin:0 auto;padding:2.5rem 1.25rem;background:var(--page);"
    "color:var(--ink);font:16px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{margin:0;font-size:2rem;line-height:1.2}\n"
    "h2{margin:3rem 0 .5rem;padding-bottom:.25rem;border-bottom:1px solid var(--rule);"
    "font-size:1.35rem}\n"
    "h3{margin:1.5rem 0 .25rem;font-size:1rem}\n"
    "p{max-width:52rem;margin:.5rem 0}\n"
    ".hint,footer{color:var(--soft)}\n"
    "footer{margin-top:3rem;font-size:.85rem}\n"
    "nav{display:flex;flex-wrap:wrap;gap:.1rem 1.25rem;margin-top:1rem;font-size:.9rem}\n"
    "a,summary{color:var(--pass)}summary{margin:.75rem 0;cursor:pointer}\n"
    "pre{padding:.75rem 1rem;border-radius:6px;background:var(--panel);font-size:.85rem;"
    "white-space:pre-wrap}\n"
    ".pass{--tone:var(--pass)}.fail{--tone:var(--fail)}\n"
    ".inconclusive,.invalid,.caveat{--tone:var(--doubt)}\n"
    ".verdict,.caveat{margin:1.25rem 0;padding:.5rem 1.25rem;border-left:5px solid var(--tone);"
    "background:var(--panel)}\n"
    ".verdict p,.caveat{max-width:none}.answer{font-size:1.25rem;line-height:1.4}\n"
    ".answer strong{color:var(--tone)}\n"
    "table{display:block;margin:.75rem 0;overflow-x:auto;border-collapse:collapse;font-size:.9rem;"
    "font-variant-numeric:tabular-nums;overflow-wrap:normal}\n"
    "th,td{padding:.25rem .6rem;border-bottom:1px solid var(--rule);text-align:left;"
    "vertical-align:top}\n"
    "th{color:var(--soft);font-weight:600;vertical-align:bottom}\n"
    ".number{text-align:right}td{white-space:nowrap}\n"
    ".loss{color:var(--fail);font-weight:600}.summary{font-weight:600}\n"
    "#setup table{display:table;width:100%;max-width:60rem;margin:1.25rem 0;table-layout:fixed;"
    "overflow-wrap:anywhere}\n"
    "#setup th{color:var(--ink)}#setup th:first-child{width:36%}#setup td{white-space:normal}\n"
    ".heat{border-collapse:separate;border-spacing:3px;print-color-adjust:exact}\n"
    ".heat th,.heat td{padding:.3rem .6rem;border:0;text-align:center;vertical-align:middle}\n"
    ".heat th:first-child{padding-left:0;text-align:right;font-weight:400}\n"
    ".heat td{min-width:4.5rem;border-radius:4px}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:.25rem 1.5rem}\n"
    ".legend svg{width:44px;height:12px;margin-right:.5rem}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(20rem,100%),1fr));"
    "gap:1rem 1.5rem;margin-top:1rem}\n"
    "figure{margin:0;break-inside:avoid}.charts figure{max-width:33rem}\n"
    ".wide{margin:1rem 0;overflow-x:auto}.wide svg{min-width:44rem}\n"
    "figcaption{margin-bottom:.2rem;font-size:.9rem;font-weight:600}\n"
    "@media screen and (max-width:36rem){body{padding:1.25rem .9rem}h1{font-size:1.5rem}"
    ".answer{font-size:1.05rem}.verdict,.caveat{padding:.25rem .75rem}table{font-size:.8rem}"
    "th,td,.heat th,.heat td{padding:.25rem .35rem}.heat td{min-width:3rem}"
    /* A shadow tells that a table goes on to the right. It is covered at the table's end. */
    "table{background:linear-gradient(to left,var(--page) 50%,#0000) right/3rem 100% no-repeat "
    "local,"
    "linear-gradient(to left,#8888,#0000) right/1rem 100% no-repeat}#setup "
    "table{background:none}}\n"
    "@media print{html{font-size:11px}body{padding:0;font-size:1rem}nav{display:none}"
    "h2{margin-top:2rem}h2,h3,.hint,.legend{break-after:avoid}tr,pre{break-inside:avoid}"
    "table{display:table;font-size:9px}th,td{padding:2px 4px}td:last-child{white-space:normal}"
    ".charts{grid-template-columns:repeat(3,1fr)}summary{list-style:none;color:inherit}"
    "details:not([open]) summary::after{content:' are in the HTML file.'}}\n";

char *page_style(void)
{
    GString *style = g_string_new(":root{color-scheme:light");
    for (size_t i = 0; i < G_N_ELEMENTS(colours); i++)
        g_string_append_printf(style, ";--%s:%s", colours[i].name, colours[i].light);
    g_string_append(style,
                    "}\n@media screen and (prefers-color-scheme:dark){:root{color-scheme:dark");
    for (size_t i = 0; i < G_N_ELEMENTS(colours); i++)
        g_string_append_printf(style, ";--%s:%s", colours[i].name, colours[i].dark);
    g_string_append_printf(style, "}}\n%s%s", page_rules, figure_rules);
    return g_string_free(style, FALSE);
}

char *page_style_of_file(void)
{
    GString *style = g_string_new(figure_rules);
    for (size_t i = 0; i < G_N_ELEMENTS(colours); i++) {
        g_autofree char *variable = g_strdup_printf("var(--%s)", colours[i].name);
        g_string_replace(style, variable, colours[i].light, 0);
    }
    return g_string_free(style, FALSE);
}
