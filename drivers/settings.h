/* A server's settings: what a driver must provide to read and change them, and what the drivers
 * share. src/target decides what is changed, and puts it back. */
#pragma once

#include "client.h"

typedef enum {
    SETTING_GLOBAL,  /* it changes on the running server, for all its clients */
    SETTING_SESSION, /* it can be set for our own connections alone */
    SETTING_STATIC,  /* it changes only with a restart */
} SettingScope;

typedef struct {
    char *name;    /* as the server spells it */
    char *value;   /* as the server shows it */
    double number; /* NAN unless the value is one. A size is in bytes and a time in seconds. */
    double unit;   /* what 1 stands for when it is written without a unit */
    bool is_time;
    bool is_reset; /* to put it back, remove our value rather than write this one */
} Setting;

struct DriverSettings {
    /* Returns every Setting that the user may see, in an array from settings_new(). */
    GPtrArray *(*read)(Client *client, GError **error);

    /* Changes nothing. Fails without the privilege to change the setting. */
    bool (*find_scope)(Client *client, const Setting *setting, SettingScope *scope, GError **error);

    /* For SETTING_GLOBAL. Returns when the value is in force. Fails if the server refuses or
     * corrects it. A NULL value removes ours. */
    bool (*write)(Client *client, const char *name, const char *value, GError **error);

    /* For SETTING_SESSION: the URL option that sets them, and its text for an object of values.
     * `given` is what the URL had, or NULL. Both are NULL where no setting has that scope. */
    const char *url_option;
    char *(*url_text)(const char *given, json_t *values);

    /* Takes a lock that lasts as long as the connection, unless a connection with the same `owner`
     * has it. False only if another owner is known to have it. */
    bool (*lock)(Client *client, uint32_t owner);

    /* For a server that is no sandbox. Fails if the change would lose something of the user's, or
     * could not be undone without a trace. May be NULL. */
    bool (*check_safe)(Client *client, const char *name, const char *value, GError **error);

    /* The setting that the server may change along with this one, or NULL. May itself be NULL. */
    const char *(*find_linked)(const char *name);

    /* Those that tell it from other servers on its host, NULL-terminated. */
    const char *const *identity;

    const char *allocator; /* the one that names its memory allocator, or NULL */

    /* Regular expressions for names. */
    const char *destructive; /* those that can delete data, whatever the value */
    const char *incidental;  /* ports, paths, ids, and values that change by themselves */
};

GPtrArray *settings_new(void);

/* The number is taken from the value, in a unit of 1. */
Setting *settings_add(GPtrArray *settings, const char *name, const char *value);

/* In any letter case, and with - and _ alike. NULL if there is none. */
const Setting *settings_find(const GPtrArray *settings, const char *name);

/* Whether the setting has the value that a user wrote, such as 1 for ON or 64M for 67108864. */
bool setting_equals(const Setting *setting, const char *text);

bool setting_may_be_secret(const char *name, const char *value);

/* Sets "settings", an object of texts, and "other_settings", an array of NAME=VALUE for the
 * incidental ones. Secrets are in neither. */
void settings_record(const DriverSettings *driver, GPtrArray *settings, json_t *facts);
