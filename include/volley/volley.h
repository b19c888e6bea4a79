// All of libvolley. Files are read by libvolley_io, through <volley/io.h>.
#ifndef VOLLEY_VOLLEY_H
#define VOLLEY_VOLLEY_H

#include <volley/areas.h>
#include <volley/base.h>
#include <volley/batch.h>
#include <volley/capture.h>
#include <volley/cooked.h>
#include <volley/debug.h>
#include <volley/edits.h>
#include <volley/jobs.h>
#include <volley/move.h>
#include <volley/near.h>
#include <volley/position.h>
#include <volley/query.h>
#include <volley/queue.h>
#include <volley/raycast.h>
#include <volley/shaft.h>
#include <volley/shape.h>
#include <volley/sight.h>
#include <volley/through.h>
#include <volley/trace.h>
#include <volley/world.h>

#endif
