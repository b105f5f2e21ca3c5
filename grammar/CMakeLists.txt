find_program(JAVA_EXECUTABLE java REQUIRED)
find_file(ANTLR_JAR NAMES antlr4-4.13.1-complete.jar antlr-4.13.1-complete.jar PATH_SUFFIXES ../lib ../share/java REQUIRED)
find_path(ANTLR_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR_LIBRARY libantlr4-runtime.a REQUIRED)

set(generated StokerLexer.cpp StokerLexer.h StokerParser.cpp StokerParser.h)
list(TRANSFORM generated PREPEND "${CMAKE_CURRENT_BINARY_DIR}/")
add_custom_command(OUTPUT ${generated} DEPENDS StokerLexer.g4 StokerParser.g4 VERBATIM
                   WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
                   COMMAND ${JAVA_EXECUTABLE} -jar ${ANTLR_JAR} -Dlanguage=Cpp -Werror -no-listener -package stoker::grammar
                           -o "${CMAKE_CURRENT_BINARY_DIR}" StokerLexer.g4 StokerParser.g4)
add_custom_target(stoker_grammar_sources DEPENDS ${generated})
add_dependencies(stoker_lint_inputs stoker_grammar_sources)

add_library(stoker_grammar STATIC ${generated})
add_dependencies(stoker_grammar stoker_grammar_sources)
target_compile_options(stoker_grammar PRIVATE -w)
target_include_directories(stoker_grammar SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}" "${ANTLR_INCLUDE_DIR}")
target_link_libraries(stoker_grammar PUBLIC ${ANTLR_LIBRARY} Threads::Threads)
