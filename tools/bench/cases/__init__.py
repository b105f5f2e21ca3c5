"""One benchmark in each module. The first line of its docstring is its title."""
