#include "base/interrupt.h"
#include "cli/dispatch.h"
#include "sweep/crew.h"
#include "team/team.h"

int main(int argc, char **argv)
{
    team_start();
    interrupt_install();
    Status status;
    if (team_rank() == 0) {
        status = dispatch(argc, argv);
        crew_dismiss();
    } else {
        status = crew_serve();
    }
    team_end();
    return (int)status;
}
