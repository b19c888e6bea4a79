# The threads of libvolley's pool. By their flags, not their imported target, so that an installed Volley needs no find module.
if(VOLLEY_THREADS)
    target_compile_definitions(volley PRIVATE VOLLEY_HAS_THREADS)
    volley_link_privately(volley ${CMAKE_THREAD_LIBS_INIT})
endif()
