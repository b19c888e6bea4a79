// volley trace
#include "support/tracing.h"

static int run(const command *command, int argc, char **argv) {
    tracing self;
    table_job job = tracing_open(&self, command, argc, argv);
    table_stream(&job);
    session_close(&self.session);
    return 0;
}

const command trace_command = {
    "trace", "Trace the rays and swept shapes of a CSV file through a scene",
    "Usage: volley trace SCENE QUERIES [OPTIONS]\n\n" TRACE_HELP
    "\nExample:\n  printf 'x0,y0,z0,x1,y1,z1\\n0,0,64,0,0,-64\\n' | volley trace level.bsp -\n",
    run};
