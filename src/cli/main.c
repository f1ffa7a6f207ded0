#include "base/interrupt.h"
#include "cli/dispatch.h"
#include "cli/secrets.h"
#include "ranks/ranks.h"
#include "study/study.h"
#include "work/coordinator.h"

int main(int argc, char **argv)
{
    g_auto(GStrv) words = secrets_take_words(argv);
    ranks_start();
    interrupt_install();
    int status;
    if (ranks_own() == 0) {
        status = dispatch(argc, words);
        coordinator_dismiss();
    } else {
        status = (int)coordinator_serve(study_parse_stored_plan);
    }
    ranks_end();
    return status;
}
