#include "commands.h"

int main(int argc, char **argv) {
    static const command *const commands[] = {&demo_command,
                                              &info_command,
                                              &trace_command,
                                              &near_command,
                                              &locate_command,
                                              &route_command,
                                              &sight_command,
                                              &view_command,
                                              &explain_command,
                                              &map_command,
                                              &replay_command,
                                              &cook_command,
                                              NULL};
    return dispatch("volley", "Volley traces rays and swept shapes through game levels.", commands, argc, argv);
}
