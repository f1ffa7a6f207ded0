/* A server's error may quote the values that it was sent, whole, cut short or changed. */
#pragma once

#include "driver.h"

/* Leaves in the fault's message only the words of `statement`, as the scenario has it, and common
 * words of error messages. */
void censor_fault(Fault *fault, const char *statement);
