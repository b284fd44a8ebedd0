# Makes every symbol that OBJECT defines local, but for gpum_*. objcopy leaves GCC's "unique" symbols alone unless they
# are weakened first.
execute_process(COMMAND ${NM} --extern-only --defined-only --format=just-symbols ${OBJECT}
    OUTPUT_FILE ${OBJECT}.defined COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OBJCOPY} --wildcard --weaken-symbol=!gpum_* --weaken-symbols=${OBJECT}.defined ${OBJECT}
    COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OBJCOPY} --wildcard --keep-global-symbol=gpum_* ${OBJECT} COMMAND_ERROR_IS_FATAL ANY)
