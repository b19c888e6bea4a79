// The commands of the volley program.
#ifndef VOLLEY_VOLLEY_COMMANDS_H
#define VOLLEY_VOLLEY_COMMANDS_H

#include "support/session.h"

extern const command demo_command, info_command, trace_command, near_command, locate_command, route_command,
    sight_command, view_command, explain_command, map_command, replay_command, cook_command;

#endif
