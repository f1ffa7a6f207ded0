#include "base/error.h"

GQuark error_quark(void)
{
    return g_quark_from_static_string("loadline");
}

Status error_status(const GError *error)
{
    return error->domain == error_quark() ? (Status)error->code : STATUS_FAILED;
}
