#include "commands.h"

int main(int argc, char **argv) {
    static const command *const commands[] = {&compare_command, &scale_command,  &ablate_command,
                                              &areas_command,   &frames_command, &perception_command,
                                              &study_command,   &report_command, NULL};
    return dispatch("volley-bench", "Measures Volley, alone and beside its peers.", commands, argc, argv);
}
