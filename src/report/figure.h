/* The report's pictures: in a page, as links in Markdown, and as SVG files of their own. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { SVG_LINE_HEIGHT = 15, SVG_LETTER_WIDTH = 7 };

typedef enum {
    FIGURE_ALONE,   /* it takes the page's whole width */
    FIGURE_IN_GRID, /* beside those that follow it, under their legend */
} FigureLayout;

typedef struct {
    const char *title;
    int width;
    int height;
    const char *svg; /* the elements inside <svg>, with the classes of page_style.c */
    FigureLayout layout;
    GPtrArray *legend; /* the name of each style of line, or NULL. A grid with one may fold. */
    const char *html;  /* what a page shows in its place, or NULL */
    const char *link;  /* to its file, for Markdown */
} Figure;

/* One figure, or those of one grid. All but the first dozen of a grid that may fold are hidden. */
void figures_write_html(const Figure *const *figures, guint count, GString *out);
void figures_write_markdown(const Figure *const *figures, guint count, GString *out);

/* A whole file with its own styles, title and legend. The footnote may be NULL. */
char *figure_file(const Figure *figure, const char *footnote);

/* The attributes are markup of our own, such as class="ink". */
void svg_text(GString *out, double x, double y, const char *attributes, const char *text);

/* The same in lines that fit `width`. Returns where the next line goes. */
int svg_wrapped_text(GString *out, int x, int y, int width, const char *attributes,
                     const char *text);

/* The page's style sheet: light, dark and printed. */
char *page_style(void);

/* A file's: light, and without the variables that many image viewers do not know. */
char *page_style_of_file(void);
