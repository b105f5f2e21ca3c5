add_library(stoker_grammar INTERFACE)
