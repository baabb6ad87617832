# pytest runs this one, so it is part of every build.
executable('swap', 'swap.c', dependencies: pythia)
