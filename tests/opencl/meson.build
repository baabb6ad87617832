# pytest preloads this one, so it is part of every build.
shared_module('waits', 'waits.c', include_directories: root, dependencies: public_dependencies)
