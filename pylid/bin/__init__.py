"""One module a program: options, tables, a loop and closing counts."""
