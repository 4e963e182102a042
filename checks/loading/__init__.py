"""Pick out of a notebook or script the statements that the graded functions need.

Nothing here runs student code. The work goes in this order:

    documents          bytes to cells
    parsing, repairs   cells to syntax trees, past magics, Python 2 and syntax errors
    steps, scopes      trees to steps, with the names that each one uses
    modules, projects  steps indexed by name, for the main file and its siblings
    histories          which bindings of a name count, with callables and variables
    slicing            what each graded function reaches
    readings           the Program, by way of rendering, ordering, describing and notes
    alternatives       other Programs, for when marks are lost, with everything and versions
"""
