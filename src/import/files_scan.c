#include "base/interrupt.h"
#include "base/notice.h"
#include "base/text.h"
#include "import/files.h"
#include "import/transcript.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LIMIT_BYTES = 256 << 20 };

typedef struct {
    const ImportRequest *request;
    GPtrArray *files;
    GHashTable *contents; /* from the label and digest of each to its path */
    GHashTable *joined;   /* the paths that were read as a further part of another file */
    unsigned skipped;
} Scan;

static void file_free(void *data)
{
    ImportFile *file = data;
    g_free(file->path);
    run_free(file->run);
    g_free(file->digest);
    g_clear_pointer(&file->contexts, g_hash_table_unref);
    g_hash_table_unref(file->setups);
    g_free(file);
}

static ImportFile *add_file(Scan *scan, const char *path, const Importer *importer, bool named)
{
    ImportFile *file = g_new(ImportFile, 1);
    *file = (ImportFile){g_strdup(path), importer, .is_named = named,
                         .setups = g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(scan->files, file);
    return file;
}

/* Lists the problem, which names its file, if the file may be skipped. Else it is the error. */
static bool skip_or_fail(Scan *scan, bool may_skip, GError *problem, GError **error)
{
    if (!may_skip && !scan->request->skip_broken) {
        g_propagate_error(error, problem);
        return false;
    }
    notice_say("skipped: %s", problem->message);
    scan->skipped++;
    g_error_free(problem);
    return true;
}

/* For what holds no results: in a folder it is skipped. */
static bool pass_over(Scan *scan, const char *path, bool named, const char *why, GError **error)
{
    GError *problem = g_error_new(error_quark(), STATUS_USAGE, "%s %s", path, why);
    return skip_or_fail(scan, !named, problem, error);
}

static const Importer *find_importer(const char *path, const char *text)
{
    const Importer *found = NULL;
    for (const Importer *const *each = importers; *each; each++) {
        if (!(*each)->recognises(text))
            continue;
        if (found)
            notice_warn("%s is read as %s, so any output of %s in it is not: put that in its own "
                        "file",
                        path, found->name, (*each)->name);
        found = found ? found : *each;
        if (found == &importer_csv) /* which refuses any other output, and may be huge */
            break;
    }
    return found;
}

/* pgbench writes NAME.PID for its first thread, and NAME.PID.1 and so on for the others. Returns
 * the whole of the log that `path` is a part of, or NULL with or without an error. */
static char *join_pgbench_logs(Scan *scan, const char *path, GError **error)
{
    g_autofree char *of_part = transcript_capture(path, "^(.*\\.\\d+)\\.\\d+$");
    const char *first = of_part && g_file_test(of_part, G_FILE_TEST_EXISTS) ? of_part : path;
    g_autoptr(GString) whole = g_string_new(NULL);
    for (unsigned thread = 0;; thread++) {
        char *name = thread ? g_strdup_printf("%s.%u", first, thread) : g_strdup(first);
        g_hash_table_add(scan->joined, name);
        if (thread && !g_file_test(name, G_FILE_TEST_IS_REGULAR))
            return thread > 1 ? g_string_free(g_steal_pointer(&whole), FALSE) : NULL;
        g_autofree char *text = text_read_file(name, LIMIT_BYTES - whole->len, error);
        if (!text)
            return NULL;
        g_string_append(whole, text);
    }
}

static char *label_of(const Scan *scan, const ImportFile *file, bool is_one_of_several)
{
    const char *label = scan->request->label, *system = file->run->label;
    if (label)
        return is_one_of_several ? g_strconcat(label, "-", system, NULL) : g_strdup(label);
    if (file->importer != &importer_csv)
        return g_strdup(system);
    g_autofree char *name = g_path_get_basename(file->path);
    const char *ending = strrchr(name, '.');
    return ending ? g_strndup(name, (size_t)(ending - name)) : NULL;
}

static bool has_results(const Run *run)
{
    return run->cells->len > 0 || json_object_get(json_object_get(run->hosts, "server"), "cves");
}

/* Where equal figures may be a tie, each further file with them gets a digest of its own. */
static void find_copy(Scan *scan, ImportFile *file)
{
    const Cell *cell = file->importer->may_tie ? file->run->cells->pdata[0] : NULL;
    bool may_tie =
        cell && isnan(((const Repeat *)cell->repeats->pdata[0])->latency.ms[LATENCY_MAX]);
    g_autofree char *first = g_strdup(file->digest);
    for (unsigned tie = 2;; tie++) {
        g_autofree char *content = g_strconcat(file->digest, "/", file->run->label, NULL);
        const char *other = g_hash_table_lookup(scan->contents, content);
        if (!other)
            g_hash_table_insert(scan->contents, g_steal_pointer(&content), file->path);
        file->is_copy = other != NULL;
        if (!other || !may_tie || store_same_file(other, file->path))
            return;
        g_free(file->digest);
        file->digest = g_strdup_printf("%s-%u", first, tie);
    }
}

/* Takes over those of the runs that hold anything. */
static bool add_runs(Scan *scan, const char *path, const Importer *importer, bool named,
                     GPtrArray *runs, GHashTable *contexts, GError **error)
{
    guint before = scan->files->len;
    bool has_systems = runs->len > 2;
    for (guint i = 0; i < runs->len; i++) {
        if (!has_results(runs->pdata[i]))
            continue;
        ImportFile *file = add_file(scan, path, importer, named);
        file->run = g_steal_pointer(&runs->pdata[i]);
        file->contexts = g_hash_table_ref(contexts);
        file->digest = fingerprint_digest(file->run, NULL);
        char *label = label_of(scan, file, has_systems);
        g_free(file->run->label);
        file->run->label = label;
        if (!label || !store_check_label(label, NULL))
            return error_usage(error, "%s needs a name for its run: give --label", path);
        find_copy(scan, file);
    }
    return scan->files->len > before || pass_over(scan, path, named, "holds no results", error);
}

static bool read_text(Scan *scan, const char *path, bool named, GError **error)
{
    GError *problem = NULL;
    g_autofree char *text = text_read_file(path, LIMIT_BYTES, &problem);
    if (!text)
        return skip_or_fail(scan, !named, problem, error);
    const Importer *importer = find_importer(path, text);
    if (!importer)
        return pass_over(scan, path, named,
                         named ? "is not a store, a table with the columns workload, threads and "
                                 "tps, or the output of a tool that loadline(1) lists under import"
                               : "is in no format that loadline reads",
                         error);
    g_autofree char *joined =
        importer == &importer_pgbench_log && g_file_test(path, G_FILE_TEST_IS_REGULAR)
            ? join_pgbench_logs(scan, path, &problem)
            : NULL;

    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    ImportSource source = scan->request->defaults;
    source.path = path;
    source.text = joined ? joined : text;
    source.parts = runs;
    g_autoptr(GArray) places = source.places = g_array_new(FALSE, FALSE, sizeof(ImportPlace));
    Run *run = import_part(&source, NULL);
    if (problem || !importer->read(&source, run, &problem) ||
        !import_check_size(run, path, &problem)) {
        if (!named && !scan->request->skip_broken)
            notice_say("--skip-broken would import the other files");
        return skip_or_fail(scan, false, problem, error);
    }
    g_autoptr(GHashTable) contexts = setups_contexts(importer, source.text, places);
    g_clear_pointer(&text, g_free); /* the digest of a huge table needs the room */
    return add_runs(scan, path, importer, named, runs, contexts, error);
}

static bool scan_file(Scan *scan, const char *path, const struct stat *status, bool named,
                      GError **error)
{
    GError *problem = NULL;
    if (g_hash_table_contains(scan->joined, path))
        return true;
    if (store_same_file(path, scan->request->own_store))
        return pass_over(scan, path, named,
                         "is the store itself: --store names the one to import into", error);
    if (access(path, R_OK) != 0) {
        error_usage(&problem, "cannot read %s: %s", path, g_strerror(errno));
        return skip_or_fail(scan, false, problem, error);
    }
    if (store_is_database(path)) {
        g_autoptr(Store) store = store_open(path, STORE_READ, &problem);
        if (!store)
            return skip_or_fail(scan, !named, problem, error);
        add_file(scan, path, NULL, named);
        return true;
    }
    if (status->st_size > LIMIT_BYTES)
        return pass_over(scan, path, named, "is larger than the limit of 256MiB", error);
    return read_text(scan, path, named, error);
}

/* Whether a pattern of --exclude matches the path, or what follows any slash in it. */
static bool is_excluded(const Scan *scan, const char *path)
{
    const json_t *patterns = scan->request->excluded;
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        const char *given = json_string_value(json_array_get(patterns, i));
        g_autofree char *pattern =
            g_strndup(given, strlen(given) - (g_str_has_suffix(given, "/") ? 1 : 0));
        for (const char *end = path; *end; end++) {
            if ((end == path || end[-1] == '/') &&
                fnmatch(pattern, end, FNM_PATHNAME | FNM_LEADING_DIR) == 0) {
                notice_say("left out %s: it matches --exclude %s", path, given);
                return true;
            }
        }
    }
    return false;
}

/* thr2 before thr16. */
static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Hidden entries, and links to folders, which could go in circles, are passed over. */
static bool scan_folder(Scan *scan, const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    if (!dir)
        return error_usage(error, "cannot read %s: %s", folder, g_strerror(errno));
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(dir));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_naturally);
    bool ok = true;
    for (guint i = 0; i < paths->len && ok; i++) {
        const char *path = paths->pdata[i];
        struct stat status;
        if (is_excluded(scan, path))
            continue;
        if (strrchr(path, '/')[1] == '.')
            pass_over(scan, path, false, "is hidden", NULL);
        else if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            ok = scan_file(scan, path, &status, false, error);
        else if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            ok = scan_folder(scan, path, error);
        else
            pass_over(scan, path, false, "is no plain file or folder", NULL);
        ok = ok && interrupt_check(error);
    }
    return ok;
}

GPtrArray *import_scan(char *const *paths, const ImportRequest *request, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(file_free);
    g_autoptr(GHashTable) contents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) joined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Scan scan = {request, files, contents, joined, 0};
    bool ok = true;
    for (; *paths && ok; paths++) {
        struct stat status;
        guint before = files->len;
        if (is_excluded(&scan, *paths))
            continue;
        if (stat(*paths, &status) != 0)
            ok = error_usage(error, "cannot read %s: %s", *paths, g_strerror(errno));
        else if (!S_ISDIR(status.st_mode))
            ok = scan_file(&scan, *paths, &status, true, error);
        else
            ok = scan_folder(&scan, *paths, error) &&
                 (files->len > before ||
                  pass_over(&scan, *paths, true,
                            "holds no file with results that loadline can read", error));
    }
    if (scan.skipped)
        notice_say("skipped %u file%s in all", scan.skipped, scan.skipped == 1 ? "" : "s");
    ok = ok && (files->len > 0 || error_usage(error, "no file could be read"));
    return ok ? g_steal_pointer(&files) : NULL;
}
